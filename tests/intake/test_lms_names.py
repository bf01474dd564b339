from hypothesis import given, settings
from hypothesis import strategies as st

from grader.intake.lms.download import is_download
from grader.intake.lms.names import labels

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
PIECES = ["_", "7", "42", "LATE", "hw4", "王", ".zip", "_assignsubmission_file_", "_attempt_2018-06-20-10-00-00"]
files = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)
names = st.text("abz王é", min_size=1, max_size=8)
numbers = st.integers(1, 10**12)


@seeded
@given(names, numbers, numbers, st.booleans(), files)
def test_no_file_name_changes_what_the_lms_wrote(name, user, attachment, late, file):
    def read(lms, path):
        return next((it.user, it.file, it.late) for it in labels(path, "hw4") if it.lms == lms)

    assert read("canvas", f"{name}{'_LATE' * late}_{user}_{attachment}_{file}") == (str(user), file, late)
    for joint in ("/", "_/", "_"):
        assert read("moodle", f"{name} X_{user}_assignsubmission_file{joint}{file}") == (str(user), file, None)
    assert read("blackboard", f"HW_4_{name}_attempt_2018-06-21-09-00-00_{file}") == (f"HW_4_{name}", file, None)


@seeded
@given(st.lists(files | st.text(), max_size=4))
def test_no_extra_files_make_a_students_zip_a_download(paths):
    assert not is_download("hw4_r06001.zip", ["hw4_r06001.py", *paths], "hw4")
