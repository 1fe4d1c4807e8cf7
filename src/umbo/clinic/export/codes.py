"""Codes that were checked against published lists. What has no exact code is exported as text."""

from umbo.vocabulary import Condition, Side

EAR = "117590005"
EARS = {Side.LEFT: "89644007", Side.RIGHT: "25577004"}
TYMPANOMETRY = "91573000"

SNOMED = {
    Condition.WAX: "18070006",
    Condition.ACUTE_OTITIS_MEDIA: "3110003",
    Condition.CHRONIC_OTITIS_MEDIA: "21186006",
    Condition.PERFORATION: "60442001",
    Condition.TYMPANOSCLEROSIS: "23606001",
    Condition.OTITIS_EXTERNA: "3135009",
    Condition.MYRINGITIS: "14852000",
    Condition.OTOMYCOSIS: "53316003",
    Condition.FOREIGN_BODY: "75441006",
}

# The WHO's edition. Myringitis has one code if acute and another if chronic, and otomycosis needs a pair.
ICD_10 = {
    Condition.WAX: "H61.2",
    Condition.ACUTE_OTITIS_MEDIA: "H66.9",
    Condition.EFFUSION: "H65.9",
    Condition.CHRONIC_OTITIS_MEDIA: "H66.9",
    Condition.PERFORATION: "H72.9",
    Condition.TYMPANOSCLEROSIS: "H74.0",
    Condition.TUBE: "Z96.2",
    Condition.OTITIS_EXTERNA: "H60.9",
    Condition.RETRACTION: "H73.8",
    Condition.ATTIC_RETRACTION: "H73.8",
    Condition.CHOLESTEATOMA: "H71",
    Condition.FOREIGN_BODY: "T16",
}
