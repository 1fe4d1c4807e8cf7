"""What people type in any language is understood, and what languages disagree on is refused."""

from datetime import date

import pytest

from umbo.core.tympanometry.age import days_of, months_in, months_of
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.loading import tympanogram_in
from umbo.errors import UmboError
from umbo.io.tables import read_table
from umbo.io.tables.header import ALIASES
from umbo.language import format_date, languages, speaking
from umbo.language.catalogue import spellings_of
from umbo.language.typed import meanings, month_number, spelling_key
from umbo.vocabulary import RedFlag, Symptom, choice_of, hearing_of, language_of, sex_of, side_of, yes_or_no


def table_of(tmp_path, text, **aliases):
    (tmp_path / "t.csv").write_text(text, "utf-8")
    return read_table(tmp_path / "t.csv", required=["path"], aliases={**ALIASES, **aliases})


@pytest.mark.parametrize(
    ("read", "meant", "texts"),
    [
        (side_of, "right", "derecho;Oido derecho;DIREITA;oreille droite;O.D.;D;दायाँ;दायां;दाहिना कान"),
        (side_of, "left", "izquierda;ouvido esquerdo;oreille gauche;OI;OE;E;G;बायाँ;बाएं कान"),
        (yes_or_no, True, "sí;SI;sim;oui;S;हाँ;हां;१"),
        (yes_or_no, False, "no;não;NAO;non;नहीं;0"),
        (hearing_of, "pass", "pasa;passou;reussi;पास"),
        (hearing_of, "refer", "no pasa;não passou;échec;रेफर;पास नहीं;fail"),
        (sex_of, "female", "F;niña;mulher;fille;लडकी"),
        (sex_of, "male", "niño;Masculino;garcon;लड़का"),
        (months_of, 48, "4 años;4 anos;4 ans;4a;४ साल;4 वर्ष;4 años de edad"),
        (months_of, 2, "2 meses;2 mois;2 महीने;२ माह का"),
        (months_of, 18, "1 año y 6 meses;1 ano e meio;1 an et demi;1,5 ans;1a 6m;1 y 6 m;1 साल 6 महीने"),
        (days_of, 14, "14;14 días;2 semanas;2 sem;14 j;2 हफ्ते;१४ दिन से;2/52"),
        (language_of, "es", "es;es-MX;Spanish;espanol;espagnol;Español (México)"),
        (language_of, "hi", "HI;हिंदी;हिन्दी;hindi"),
    ],
)
def test_every_language_is_understood(read, meant, texts):
    assert {text: read(text) for text in texts.split(";")} == dict.fromkeys(texts.split(";"), meant)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (side_of, "S", "not a side"),
        (side_of, "B", "not a side"),
        (side_of, "ambos", "both ears"),
        (side_of, "derecho e izquierdo", "not a side"),
        (months_of, "4 s", "different languages"),  # semanas, or saal
        (months_of, "2 a 3 meses", "not an age"),
        (months_of, "४", "no unit"),
        (days_of, "unos días", "not a length of time"),
        (yes_or_no, "x", "yes or no"),
        (parse_entry, "B oído derecho", "not understood"),
        (parse_entry, "tipo B OD", "names a side"),
        *((sex_of, initial, "different languages") for initial in "MHG"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(UmboError, match=cause):
        read(text)


def test_no_spelling_means_two_things_by_accident():
    twofold = {
        (kind, spelling)
        for code in languages()
        for kind, identifiers in spellings_of(code).items()
        for spellings in identifiers.values()
        for spelling in spellings
        if len(meanings(kind, spelling)) > 1
    }
    assert twofold == {("time", "s")}


@pytest.mark.parametrize(
    ("text", "column", "header", "sex"),
    [
        ("M", "MF", "Sexo", "male"),
        ("M", "MH", "Sexo", "female"),
        ("H", "MH", "", "male"),
        ("H", "VH", "Sexo", "female"),
        ("G", "FG", "", "male"),
        ("G", "BG", "", "female"),
        ("M", "M", "Sex", "male"),
        ("M", "M", "Sexe", "male"),
        ("M", "MH", "Sex", "female"),
        ("M", "M", "Sexo", None),
        ("M", "MHF", "", None),
    ],
)
def test_an_initial_of_a_sex_is_read_with_its_column(text, column, header, sex):
    if sex:
        assert sex_of(text, set(column), header) == sex
    else:
        with pytest.raises(UmboError, match="different languages"):
            sex_of(text, set(column), header)


@pytest.mark.parametrize("code", languages())
def test_what_umbo_writes_it_reads(code):
    with speaking(code):
        for kind in (Symptom, RedFlag):
            assert [choice_of(kind, sign.words) for sign in kind] == list(kind)
        for long in (False, True):
            written = [format_date(date(2020, month, 1), long=long).split() for month in range(1, 13)]
            assert [next(filter(None, map(month_number, words))) for words in written] == list(range(1, 13))


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("tipo B", "B"),
        ("Curva de tipo Ad", "Ad"),
        ("tipo Ar", "As"),
        ("plana, volumen del conducto 0,6 ml", "flat, ECV 0.6"),
        ("tipo B con volumen grande", "B, large volume"),
        ("type C, pic à -220 daPa", "C -220 daPa"),
        ("0,6 ml à -20 daPa", "0.6 ml at -20 daPa"),
        ("pico a -220 daPa, complacência 0,5", "peak -220 daPa, compliance 0.5"),
        ("sin sello", "no seal"),
        ("टाइप बी, ECV १.६", "B, ECV 1.6"),
    ],
)
def test_a_tympanogram_reads_as_its_english(text, english):
    assert parse_entry(text).model_copy(update={"source": english}) == parse_entry(english)


@pytest.mark.parametrize(
    "text",
    [
        "Archivo;Oído;Edad (años);Timpanograma;Fiebre\na;derecho;4;tipo B;sí",
        "Fichier;Cote;Âge;Type de tympanogramme;Fievre\na;droite;4 ans;plat;oui",
        "Arquivo;Ouvido;Idade;Timpanometria OE;Timpanometria OD;Febre\na;direito;4 anos;A;B;sim",
        "फ़ाइल,कान,उम्र (साल),टिम्पैनोग्राम,बुखार\na,दायाँ,४,बी,हाँ\nकुल,1",
    ],
)
def test_columns_are_understood(tmp_path, text):
    [row] = table_of(tmp_path, text, fever=()).rows
    read = side_of(row.text("side")), months_in(row), tympanogram_in(row).type, yes_or_no(row.text("fever"))
    assert read == ("right", 48, "B", True)


def test_an_english_column_outranks_a_translated_one(tmp_path):
    assert table_of(tmp_path, "file,foto,ear,lado\na,b,l,d").columns == ("path", "foto", "side", "lado")


def test_a_numbered_test_is_no_side(tmp_path):
    [row] = table_of(tmp_path, "archivo,lado,Timpanograma I\na,izquierdo,B").rows
    with pytest.raises(UmboError, match="seems to hold a tympanogram"):
        tympanogram_in(row)


def test_vowel_signs_tell_names_apart():
    assert spelling_key("राम") != spelling_key("रमा")
