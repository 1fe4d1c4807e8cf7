"""The drawn ear as a DICOM file."""

from io import BytesIO

from pydicom import Dataset, uid

from tests.pictures import in_speculum


def dicom_of(**tags):
    dataset, file = Dataset(), BytesIO()
    dataset.SOPClassUID, dataset.SpecificCharacterSet = uid.VLEndoscopicImageStorage, "ISO_IR 192"
    dataset.set_pixel_data(in_speculum(), "RGB", 8)
    dataset.update(tags)
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()
