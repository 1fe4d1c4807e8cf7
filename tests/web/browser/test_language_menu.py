def test_a_browser_starts_in_its_own_language_and_keeps_the_one_that_is_chosen(sign_in, chromium, server, expect):
    page = sign_in(chromium, locale="pt-BR")
    page.get_by_role("button", name="Idioma").click()
    expect(page.get_by_role("dialog")).to_contain_text("modelo de IA")
    page.get_by_role("button", name="Français").click()
    expect(page.locator("#primary")).to_have_text("Examiner l\N{RIGHT SINGLE QUOTATION MARK}oreille droite")
    page.goto(f"{server.url}/patients")
    expect(page.locator("html")).to_have_attribute("lang", "fr")
