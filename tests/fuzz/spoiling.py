"""Sound input with a few things wrong, which gets further into a parser than noise does."""

import csv
import io

from hypothesis import strategies as st

ODD_CELLS = (
    *("", " ", "-", "?", "NA", "nan", "inf", "0", "-1", "0.5", "1,234", "45%", "1e308", "-1e308", "1e-320", "1e999%"),
    *("9" * 400, "9" * 5000, "9" * 400 + " s", "9" * 400 + ":00", "9" * 5000 + ":00", "1" + ",000" * 120, "²", "٣"),
    *("yes", "no", "x", "left", "wax", "normal", "aided", "unaided", "retake", "test", "4y", "B", "Total", "```"),
    *(".", "..", "/", "\\", "a.csv", "a" * 300 + ".csv", "a\nb", "\x1b[31m", "=1+1", "$x^$", "{0}", "<b>", "耳", "_"),
)
_CELLS = st.sampled_from(ODD_CELLS) | st.text(max_size=6)


@st.composite
def spoiled_tables(draw, text):
    """The bytes of a CSV file in which cells, rows or columns were replaced, repeated or lost."""
    rows = list(csv.reader(text.splitlines()))
    for _ in range(draw(st.integers(1, 3))):
        row, column = draw(st.integers(0, len(rows) - 1)), draw(st.integers(0, len(rows[0]) - 1))
        match draw(st.sampled_from(["cell", "cell", "cell", "column", "repeat", "cut", "drop"])):
            case "cell":
                rows[row][column] = draw(_CELLS)
            case "column":
                cell = draw(_CELLS)
                for cells in rows[max(row, 1) :]:
                    cells[column] = cell
            case "repeat":
                rows.append(rows[row].copy())
            case "cut":
                del rows[row + 1 :]
            case "drop":
                rows = [cells[:column] + cells[column + 1 :] or [""] for cells in rows]
    csv.writer(written := io.StringIO()).writerows(rows)
    return written.getvalue().encode()


@st.composite
def spoiled_bytes(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        start, new = draw(st.integers(0, len(data))), draw(st.binary(max_size=4))
        data = data[:start] + new + data[start + draw(st.sampled_from([len(new), len(new), 0, 40])) :]
    return data
