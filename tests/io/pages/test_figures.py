import io
from xml.etree import ElementTree

from PIL import Image

from umbo.io.pages.figures import as_png, as_svg, new_figure


def test_text_is_neither_mathematics_nor_markup():
    texts = [r"$\nonsense$", "<b>&"]
    figure, axes = new_figure(2, 2)
    axes.bar(texts, [1, 2])
    drawing = ElementTree.fromstring(as_svg(figure, 'a "plot"'))
    assert drawing.get("aria-label") == 'a "plot"'
    assert set(texts) <= set(drawing.itertext())
    assert Image.open(io.BytesIO(as_png(figure, dpi=50))).size == (100, 100)
