import pytest

from tests.web.pseudo import PSEUDO, latin_words
from umbo.language import translated_by
from umbo.web.serving import serving


@pytest.fixture
def server(room_app, records):
    def translating(app):
        async def translated_app(scope, receive, send):
            with translated_by(PSEUDO):
                await app(scope, receive, send)

        return translated_app

    room_app.add_middleware(translating)
    with serving(room_app, records.folder) as running:
        yield running


def test_the_scripts_speak_the_language_of_the_page(by_hand, expect):
    page, main_button = by_hand, by_hand.locator("#primary")
    page.route("**/captures/live", lambda route: route.abort())
    page.keyboard.press("r")
    expect(main_button).to_have_text(PSEUDO.gettext("Capture now"))
    shown = [page.locator(part).inner_text() for part in ("#guidance", "#adjustments", ".actions")]
    main_button.click()
    expect(page.locator("#notices")).to_contain_text(PSEUDO.gettext("A capture of the right ear is not stored yet."))
    assert latin_words(" ".join([*shown, page.locator("body").inner_text()])) == set()
