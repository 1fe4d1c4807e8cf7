"""Practice: decks, matched tests, feedback, repetition and progress."""
