from hypothesis import given as for_all
from hypothesis import strategies as st

from gridcost.web.colours import SERIES_COLOURS, name_colours, vendor_colours
from tests import builders as given


@for_all(st.lists(st.text(st.characters(codec="utf-8")), unique=True, max_size=SERIES_COLOURS))
def test_names_differ_in_colour_however_they_are_ranked(names):
    colours = name_colours(names)
    assert len(set(colours.values())) == len(names)
    assert name_colours(reversed(names)) == colours


def test_a_vendor_keeps_its_colour_whichever_others_are_shown(db):
    given.host()
    vendors = ["NVIDIA", *(f"Cloud {letter}" for letter in "abcdefg")]
    for vendor in vendors[1:]:
        given.rate(1, vendor, vendor=vendor)
    alone = {vendor: vendor_colours([vendor])[vendor] for vendor in vendors}
    assert alone == vendor_colours(vendors)
    assert len(set(alone.values())) == SERIES_COLOURS
