"""Files as people and devices save them: photos, clips, DICOM and tables in; pages and tables out."""
