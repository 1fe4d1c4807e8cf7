"""An invented name, burnt into a picture."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def named(picture, centre=None, *, size=20, colour="white"):
    """In Pillow's own font, which the detector did not learn from."""
    image = Image.fromarray(picture)
    centre = centre or (image.width / 2, image.height / 2)
    ImageDraw.Draw(image).text(centre, "Ada Example 2019", colour, ImageFont.load_default(size), anchor="mm")
    return np.array(image)
