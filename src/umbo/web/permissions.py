"""Who may use each route. A route that is not listed here is closed to everyone.

While there are no accounts, every device that a link has let in is the owner. `/room/save` asks for more than is
listed when it confirms, amends or changes the step: see `umbo.web.forms`.
"""

from enum import Enum

from umbo.clinic.people import Role


class Link(Enum):
    """What needs no password."""

    ANY = "any link"
    DEVICE = "a link to the clinic"
    PARTICIPANT = "that participant's own link, or else the owner"


_ROUTES: dict[Role | Link, tuple[str, ...]] = {
    Link.ANY: (
        "FILES /static",
        "FILES /static/fonts",
        "GET /style.css",
    ),
    Link.DEVICE: (
        "POST /language",
        "GET /me/state",
        "POST /me/sign-in",
        "POST /me/lock",
    ),
    Link.PARTICIPANT: (
        "GET /take/{page_id}/",
        "GET /take/{page_id}/screen",
        "POST /take/{page_id}/act",
        "POST /take/{page_id}/answer",
        "GET /take/{page_id}/media/{name}",
    ),
    Role.EXAMINER: (
        "GET /me",
        "POST /me/activity",
        "POST /me/password",
        # The room
        "GET /",
        "GET /visits/{visit_id}/examine",
        "POST /room/guidance",
        "POST /voice/listen",
        "POST /room/draft",
        "POST /room/save",
        "POST /room/discard",
        "POST /captures/live",
        "POST /captures/file",
        "POST /captures/{capture_id}/original",
        "GET /captures/{capture_id}/filmstrip",
        "POST /captures/{capture_id}/excerpt",
        "POST /camera-folder/offers",
        "GET /camera-folder/offers/{offer_id}",
        # Screening
        "GET /screening",
        "POST /screening",
        "GET /screening/{day_id}",
        "GET /screening/{day_id}/changes",
        "POST /screening/{day_id}/children",
        "POST /screening/{day_id}/children/{patient_id}/start",
        "POST /screening/{day_id}/children/{patient_id}/absence",
        "GET /screening/{day_id}/import",
        "POST /screening/{day_id}/import",
        "GET /screening/{day_id}/register",
        "GET /screening/{day_id}/slips.pdf",
        # Reading the records
        "GET /visits",
        "GET /visits/{visit_id}",
        "GET /patients",
        "POST /patients/search",
        "GET /patients/{patient_id}",
        "GET /patients/{patient_id}/log",
        "GET /due",
        "GET /protocol",
        "GET /protocol/file",
        "GET /captures/{capture_id}/pictures/{number}",
        "GET /captures/{capture_id}/outlined",
        "GET /visits/{visit_id}/tympanograms/{side}",
        # What goes with the patient
        "GET /visits/{visit_id}/report.pdf",
        "GET /visits/{visit_id}/letter.pdf",
        "GET /visits/{visit_id}/slip.pdf",
        "GET /visits/{visit_id}/note.txt",
    ),
    Role.CLINICIAN: (
        "POST /visits/{visit_id}/confirm",
        "POST /visits/{visit_id}/captures/{capture_id}/put-back",
        "POST /patients/{patient_id}",
        "GET /patients/{patient_id}/merge",
        "GET /patients/{patient_id}/merge/{other_id}",
        "POST /patients/{patient_id}/merge/{other_id}",
        "POST /patients/{patient_id}/merge/{duplicate_id}/undo",
        "POST /due/{follow_up_id}/close",
        "POST /due/{follow_up_id}/reopen",
    ),
    Role.OWNER: (
        # People
        "GET /people",
        "POST /people",
        "POST /people/switch-on",
        "POST /people/idle",
        "POST /people/accounts/{account_id}",
        "POST /people/devices/{device_id}/end",
        "GET /log",
        # Exports and deletion
        "GET /visits/{visit_id}/fhir.json",
        "GET /visits/{visit_id}/dicom.zip",
        "GET /screening/{day_id}/register.csv",
        "POST /research.zip",
        "POST /patients/{patient_id}/delete",
        "POST /screening/{day_id}/delete",
        # Settings
        "GET /settings",
        "POST /settings",
        "POST /settings/pairing",
        "GET /backups",
        "GET /backups/progress",
        "POST /backups/key",
        "POST /backups/key/confirm",
        "POST /backups/key/forget",
        "POST /backups/drive",
        "POST /backups/now",
        "POST /camera-folder",
        "POST /protocol/file",
        "POST /protocol/use",
        "POST /protocol/approve",
        "GET /learning",
        "POST /learning",
        "POST /learning/switch-on",
        "POST /learning/forget",
        "POST /learning/go-back",
        # Studies, which import from any folder and export cases
        "GET /studies",
        "GET /studies/jobs/{key}",
        "POST /studies/sets",
        "GET /studies/sets/{set_id}",
        "GET /studies/sets/{set_id}/media/{name}",
        "POST /studies/sets/{set_id}/delete",
        "POST /studies/projects/{project_id}/delete",
        "POST /studies/projects/{project_id}/participants",
        "POST /studies/participants/{participant_id}/{change}",
        "GET /studies/trial/new",
        "POST /studies/trial",
        "GET /studies/trial/{project_id}",
        "GET /studies/trial/{project_id}/answers.csv",
        "GET /studies/trial/{project_id}/report.html",
        "GET /studies/trial/{project_id}/report.zip",
        "GET /studies/labelling/new",
        "POST /studies/labelling/new",
        "GET /studies/labelling/new-map",
        "POST /studies/labelling/new-map",
        "GET /studies/labelling/{project_id}",
        "GET /studies/labelling/{project_id}/review/",
        "GET /studies/labelling/{project_id}/review/screen",
        "POST /studies/labelling/{project_id}/review/act",
        "POST /studies/labelling/{project_id}/review/answer",
        "POST /studies/labelling/{project_id}/all/{ruling}",
        "POST /studies/labelling/{project_id}/manifest.csv",
        "POST /studies/labelling/{project_id}/answers.csv",
        "POST /studies/labelling/{project_id}/quality.csv",
        "GET /studies/practice/new",
        "POST /studies/practice/new",
        "GET /studies/practice/{project_id}",
        "POST /studies/practice/{project_id}/goal",
        "GET /studies/practice/{project_id}/progress.csv",
        "GET /studies/practice/{project_id}/trainees/{trainee_id}",
        "GET /studies/practice/{project_id}/cases",
        "POST /studies/practice/{project_id}/cases/{case_id}/note",
        "POST /studies/practice/{project_id}/cases/{case_id}/remove",
    ),
}

NEEDS = {route: need for need, routes in _ROUTES.items() for route in routes}
