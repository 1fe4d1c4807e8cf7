import csv

from tests.pictures import blurred, clip_of, in_speculum
from tests.research.studies.sets import synthetic_set
from tests.web.chromium import button
from umbo.research.datasets.clusters import read_cluster_labels


def pressing(page, expect):
    def press(keys, then):
        for key in keys.split():
            page.keyboard.press(key)
        expect(page.get_by_role("heading", name=then)).to_be_visible()

    return press


def downloaded(page, words, path):
    with page.expect_download() as download:
        button(page, words).click()
    download.value.save_as(path)
    return path


def test_two_people_label_and_correct_and_the_owner_settles(page, chromium, records, expect, tmp_path):
    synthetic_set(records, [None] * 3)
    page.get_by_role("link", name="Studies").click()
    page.get_by_role("link", name="New labelling").click()
    page.get_by_label("Labellers (two").fill("Ann\n<b>Bo</b>")
    button(page, "Start labelling").click()
    links = [page.get_by_role("textbox", name=f"Link of {name}").input_value() for name in ("Ann", "<b>Bo</b>")]

    with chromium.new_context() as elsewhere:
        labeller = elsewhere.new_page()
        press = pressing(labeller, expect)
        labeller.goto(links[0])
        press("", "Case 1 of 3")
        press("1 Enter", "Case 2 of 3")
        press("1 Enter", "Case 3 of 3")
        press("ArrowLeft", "Case 2 of 3")
        expect(labeller.get_by_role("radio", name="Normal")).to_be_checked()
        press("2 ArrowLeft", "Case 1 of 3")
        press("w a a Enter", "Case 3 of 3")
        press("x Enter", "All labelled")
        press("b", "Your answers")
        button(labeller, "Wax, 1").click()
        press("", "Case 2 of 3")
        assert labeller.request.get(page.url).status == 403

        labeller.goto(links[1])
        press("", "Case 1 of 3")
        press("1 w a a Enter", "Case 2 of 3")
        press("4 Enter", "Case 3 of 3")
        press("1 Enter", "All labelled")

    page.reload()
    expect(page.get_by_role("row", name="Diagnosis")).to_contain_text("33.3%")
    page.get_by_role("link", name="Settle one by one").click()
    press = pressing(page, expect)
    expect(page.get_by_role("columnheader", name="<b>Bo</b>")).to_be_visible()
    press("4 Enter", "Disagreement 2 of 2")
    press("z", "No disagreement is open")
    press("Enter", "Manifest")
    with downloaded(page, "Download the manifest", tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        rows = {row["label"]: (row["tube"], row["position_unvaried"], row["consensus"]) for row in csv.DictReader(file)}
    assert rows == {"normal": ("yes", "neutral", "agreed"), "effusion": ("no", "", "settled")}


def test_frames_are_mapped_and_their_clusters_judged(page, records, expect, tmp_path):
    clip = clip_of(tmp_path / "a.mp4", (in_speculum(), 13), (blurred(in_speculum()), 13), fps=3)
    synthetic_set(records, [{"path": str(clip)}])
    page.get_by_role("link", name="Studies").click()
    page.get_by_role("link", name="New labelling").click()
    page.get_by_role("link", name="Frame clusters").click()
    page.get_by_label("Clusters (fewer").fill("2")
    button(page, "Map the frames").click()
    page.get_by_role("link", name="Judge clusters").click()
    press = pressing(page, expect)
    expect(page.locator(".tiles img")).to_have_count(36)
    press("r", "Cluster 2 of 2")
    press("r", "Every cluster is judged")
    page.locator("[data-action='go:1'] circle").dispatch_event("click")
    press("", "Cluster 1 of 2")
    press("a", "Every cluster is judged")
    page.get_by_role("link", name="Go to the quality labels").click()
    labels = read_cluster_labels(downloaded(page, "Download the quality labels", tmp_path / "q.csv"))
    assert (len(labels.frames), labels.accepted) == (78, {1: True, 2: False})
