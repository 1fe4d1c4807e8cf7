import json
import re
from base64 import b64decode
from datetime import timedelta

import pytest
from fhir.resources.R4B.bundle import Bundle

from tests.clinic.records.clinic import answer, dated, enter, enter_ear, overruled, rearrange, saved_visit, start
from umbo.clinic.export.fhir import fhir_bundle, fhir_json
from umbo.clinic.records import Person, RecordError
from umbo.vocabulary import Condition


def _all(bundle, kind):
    return [entry["resource"] for entry in bundle["entry"] if entry["resource"]["resourceType"] == kind]


def _codes(concept):
    return {coding["code"] for coding in concept.get("coding", [])}


def test_the_bundle_validates_resolves_and_has_no_empty_field(store, visit):
    for text in (fhir_json(visit), fhir_json(saved_visit(store, Person(identifier="7"), diagnosis=[]))):
        Bundle.model_validate_json(text)
        urls = [entry["fullUrl"] for entry in json.loads(text)["entry"]]
        assert len(set(urls)) == len(urls)
        assert set(re.findall(r'"reference": "(.*)"', text)) <= set(urls)
        assert not re.search(r': (""|null|\[\]|\{\})', text)


def test_hearing_has_the_verified_codes_for_its_side_and_is_taken_back(store, visit):
    levels = {"thresholds_db": {250: 5, 500: 0, 1000: 35, 2000: 10, 4000: 15}}
    visit = enter_ear(store, enter_ear(store, visit, "left", by="N", hearing=levels), "right", by="N", hearing=levels)
    Bundle.model_validate_json(fhir_json(visit))
    right, left = (one for one in _all(fhir_bundle(visit), "Observation") if one["code"] == {"text": "Hearing"})
    measured = [
        [(*_codes(part["code"]), part["valueQuantity"]["value"]) for part in ear["component"]] for ear in (right, left)
    ]
    assert measured == [
        [(5,), ("89025-1", 0), ("89017-8", 35), ("89019-4", 10), ("89023-6", 15)],
        [(5,), ("89024-4", 0), ("89016-0", 35), ("89018-6", 10), ("89022-8", 15)],
    ]
    later = fhir_bundle(enter_ear(store, visit, "left", by="N", hearing=None))
    assert [one["status"] for one in _all(later, "Observation") if one["id"] == left["id"]] == ["entered-in-error"]


def test_the_steps_are_one_care_plan_which_is_a_proposal_until_it_is_confirmed(store):
    visit = dated(store, 0, left=["cholesteatoma"], confirm=False)
    (proposed,) = _all(fhir_bundle(visit), "CarePlan")
    (activity,) = proposed["activity"]
    assert activity["detail"]["scheduledPeriod"]["end"] == str(visit.started_at.date() + timedelta(14))
    visit = overruled(store, visit, "none", reason="Operated on")
    (planned,) = _all(fhir_bundle(store.visits.confirm(visit.id, version=visit.version, by="D")), "CarePlan")
    assert (proposed["intent"], planned["intent"], planned["id"]) == ("proposal", "plan", proposed["id"])
    assert "Operated on" in planned["activity"][0]["detail"]["description"]
    assert planned["note"][0]["text"].startswith("Overruled: See an ear specialist")


def test_the_red_flag_comes_first(visit):
    flag, report, *_ = (entry["resource"] for entry in fhir_bundle(visit)["entry"])
    assert (flag["resourceType"], flag["status"], report["resourceType"]) == ("Flag", "active", "DiagnosticReport")
    assert report["conclusion"].startswith("Needs same-day medical assessment")


def test_only_the_clinician_s_diagnosis_is_coded_with_its_side(visit):
    bundle = fhir_bundle(visit)
    coded = [(_codes(found["code"]), _codes(found["bodySite"][0])) for found in _all(bundle, "Condition")]
    assert coded == [({"H73.8"}, {"25577004"}), ({"60442001", "H72.9"}, {"89644007"})]
    assert not re.search(r'"(18070006|H61\.2)"', fhir_json(visit))
    suggestion = [found for found in _all(bundle, "Observation") if "device" in found][-1]
    assert suggestion["valueString"] == "Model's suggestion, not a diagnosis: Wax"
    assert (suggestion["status"], "performer" in suggestion) == ("preliminary", False)
    assert b64decode(_all(bundle, "Media")[1]["content"]["data"]) == visit.captures[0].pictures[0].read_bytes()


def test_the_codes_are_those_that_were_verified(store):
    visit = saved_visit(store, diagnosis=[condition for condition in Condition if condition != "normal"])
    assert {found["code"]["text"]: _codes(found["code"]) for found in _all(fhir_bundle(visit), "Condition")} == {
        "Wax": {"18070006", "H61.2"},
        "Acute otitis media": {"3110003", "H66.9"},
        "Middle-ear effusion": {"H65.9"},
        "Chronic otitis media": {"21186006", "H66.9"},
        "Perforation": {"60442001", "H72.9"},
        "Tympanosclerosis": {"23606001", "H74.0"},
        "Ventilation tube": {"Z96.2"},
        "Otitis externa": {"3135009", "H60.9"},
        "Retraction": {"H73.8"},
        "Attic retraction": {"H73.8"},
        "Cholesteatoma": {"H71"},
        "Myringitis": {"14852000"},
        "Otomycosis": {"53316003"},
        "Foreign body": {"75441006", "T16"},
    }
    assert _all(fhir_bundle(saved_visit(store, diagnosis=["normal"])), "Condition") == []


def test_statuses_follow_the_visit(store):
    def statuses(visit):
        bundle = fhir_bundle(visit)
        return _all(bundle, "DiagnosticReport")[0]["status"], *_codes(
            _all(bundle, "Condition")[0]["verificationStatus"]
        )

    confirmed = saved_visit(store, confirmer="D")
    assert statuses(saved_visit(store)) == ("preliminary", "unconfirmed")
    assert statuses(confirmed) == ("final", "confirmed")
    assert statuses(enter(store, confirmed, by="N", note="Later")) == ("amended", "confirmed")
    with pytest.raises(RecordError, match="Save the visit first"):
        fhir_json(start(store))


def _statuses(bundle):
    return {
        entry["fullUrl"]: one.get("status") or "".join(_codes(one.get("verificationStatus", {})))
        for entry in bundle["entry"]
        if (one := entry["resource"])["resourceType"] not in ("Device", "Practitioner")
    }


@pytest.fixture
def corrected(store, visit):
    """A normal left ear is all that stands."""
    visit = enter(store, answer(store, visit, "left", "normal", by="N"), by="N", red_flags=[], symptoms=[])
    visit = rearrange(store, visit, removed=[visit.captures[1].id], by="N")
    visit = enter_ear(store, answer(store, visit, "right", by="N"), "right", by="N", tympanogram=None)
    return store.visits.get(visit.id)


def test_what_was_taken_back_is_entered_in_error_in_a_later_version(store, visit, corrected):
    first, second = fhir_bundle(visit), fhir_bundle(corrected)
    assert _statuses(first).keys() == _statuses(second).keys()
    wrong = [e["resource"] for e in second["entry"] if _statuses(second).get(e["fullUrl"]) == "entered-in-error"]
    assert sorted(one["resourceType"] for one in wrong) == ["Condition"] * 2 + ["Flag", "Media"] + ["Observation"] * 4
    assert not any("clinicalStatus" in one or "valueString" in one for one in wrong)
    before, after = (_all(bundle, "Flag")[0]["meta"] for bundle in (first, second))
    assert (before["versionId"], after["versionId"]) == (str(visit.version), str(corrected.version))
    assert after["lastUpdated"] == corrected.amendments[-1].made_at.isoformat(timespec="milliseconds")
    again = fhir_bundle(enter(store, corrected, by="N", red_flags=["vertigo"]))
    assert [flag["status"] for flag in _all(again, "Flag")] == ["active"]


def test_a_second_library_reads_it_as_r4_and_loses_nothing(visit, corrected):
    models = pytest.importorskip("fhirclient.models.bundle")
    for one in (visit, corrected):
        text = fhir_json(one, "https://example.org/mrn")
        Bundle.model_validate_json(text)
        assert models.Bundle(json.loads(text), strict=True).as_json() == json.loads(text)
