from motionwire.formats.options import Upload
from motionwire_service.jobs import inputs
from tests.library.formats.finding.test_folders import declaring


def test_the_files_of_a_request_share_one_budget():
    files = [Upload(name, declaring(300 * 2**20)) for name in ("a.zip", "b.zip")]
    first, second = inputs.clips(inputs.Uploads(files, {}))
    assert len(first) == 2
    assert second.cause == "b.zip unpacks to 300 MB; the limit is 212 MB"
