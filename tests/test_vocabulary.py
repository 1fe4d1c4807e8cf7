import pytest

from umbo.errors import UmboError
from umbo.language import translated_by
from umbo.language.catalogue import Catalogue
from umbo.vocabulary import (
    DRUM_FEATURES,
    Choice,
    Condition,
    agrees,
    as_known_to,
    classes_under,
    condition_of,
    finding_class,
    identifier_key,
    percent,
    side_of,
    title_of,
)


@pytest.mark.parametrize(
    ("label", "condition"),
    [
        ("Earwax plug", "wax"),
        ("CERUMEN", "wax"),
        (" AOM ", "acute_otitis_media"),
        ("csom", "chronic_otitis_media"),
        ("Myringosclerosis", "tympanosclerosis"),
        ("earVentilationTube", "tube"),
        ("No_Effusion", "normal"),
        ("No AOM", "no_aom"),
        ("None", "none"),
        ("Bullöse Otitis", "bullöse_otitis"),
    ],
)
def test_labels_map_to_identifiers_and_unknown_ones_are_kept(label, condition):
    assert condition_of(label) == condition


def test_a_perforation_is_chronic_otitis_media_only_to_a_model_that_cannot_tell_them_apart():
    assert as_known_to("perforation", ["normal", "chronic_otitis_media"]) == "chronic_otitis_media"
    assert as_known_to("perforation", ["perforation", "chronic_otitis_media"]) == "perforation"


def test_a_side_is_never_guessed():
    assert side_of(" L ") == "left"
    with pytest.raises(UmboError, match="both"):
        side_of("both")


def test_a_probability_never_shows_as_certain():
    assert [percent(p) for p in (0.0, 0.5, 1.0)] == ["<1%", "50%", ">99%"]


def test_a_finding_is_read_however_it_was_typed_or_saved():
    typed = ("Yes.", "\N{FULLWIDTH DIGIT ONE}", "1,0", "0,0", "Bulging.")
    assert [*map(finding_class, typed)] == ["yes", "yes", "yes", "no", "bulging"]


def test_an_identifier_survives_a_spreadsheet():
    assert [*map(identifier_key, ("007", "7.0", "000", "70", "7.5", "P 007"))] == ["7", "7", "0", "70", "7.5", "p 007"]


def test_every_condition_and_choice_has_a_title_in_the_catalogue():
    class Marked(Catalogue):
        def gettext(self, message, context=""):
            return f"[{message}]"

    names = [*Condition, *DRUM_FEATURES, *(choice for kind in Choice.__subclasses__() for choice in kind)]
    with translated_by(Marked("en")):
        assert [name for name in names if not title_of(name).startswith("[")] == []


@pytest.mark.parametrize("spelling", ["Wax or normal", "normal_or_wax", "cerumen | Healthy", "NORMAL OR EARWAX"])
def test_a_label_may_stand_for_a_set_of_conditions(spelling):
    label = condition_of(spelling)
    assert label == "normal_or_wax"
    assert [agrees(answer, label) for answer in ("normal", "wax", "tube", "no_aom")] == [True, True, False, True]
    assert classes_under(label, ["wax", "tube", "normal"]) == ("normal", "wax")
    assert classes_under(label, ["wax", "tube"]) == ()


def test_a_users_own_class_is_no_set_for_having_an_or_in_it():
    assert condition_of("Polyp or wax") == "polyp_or_wax"
    assert not agrees("wax", "polyp_or_wax")
    assert condition_of("perforation or chronic otitis media") == "chronic_otitis_media"
