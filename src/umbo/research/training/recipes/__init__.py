"""One module for each name in `plan.RECIPES`, with a `Recipe` subclass named for it: `lu.LuRecipe`."""
