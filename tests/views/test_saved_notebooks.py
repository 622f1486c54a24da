import base64

import lxml.etree
import lxml.html
import pytest

import isalab


@pytest.mark.parametrize("name", isalab.views.__all__)
def test_each_picture_of_a_static_copy_has_an_image_with_the_same_labels(name):
    page = lxml.html.fromstring(getattr(isalab.views, name)()._repr_mimebundle_()["text/html"])
    for svg in page.iter("svg"):
        assert svg.getparent().get("style") == "display: none"
        image = lxml.etree.fromstring(
            base64.b64decode(svg.getparent().getnext().get("src").partition(",")[2])
        )
        labels = [["".join(text.itertext()) for text in each.iter("{*}text")] for each in (image, svg)]
        assert labels[0] == labels[1]
