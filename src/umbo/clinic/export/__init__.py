"""A visit for other people and systems. Each format is a module, so that only what is used gets imported.

note.paste_note(visit) -> str
pdf.report_pdf(visit, clinic_name="") -> bytes
letter.letter_pdf(visit, earlier, clinic_name="") -> bytes
slip.slips_pdf([(visit, its class), ...], clinic_name="") -> bytes   one page for each saved visit
fhir.fhir_json(visit, identifier_system="") -> str   application/fhir+json
dicom.dicom_zip(visit, clinic_name="") -> bytes   one .dcm file for each picture
research.export_research(store, folder) -> ResearchExport(manifest, cases, patients, left_out)

The note and the report also take a draft, and say that it is one. The others need a saved visit, and raise
`RecordError` otherwise.
"""
