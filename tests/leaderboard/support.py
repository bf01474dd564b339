"""Signs in and sends forms as a browser does."""

import re

from grader.course import roster
from grader.course.students import links

SCREENS = {"laptop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 700}}


def enrol(course, *names):
    """Each student's token."""
    rows = "".join(f"{name},Sample {name}\n" for name in names)
    roster.import_roster(course.database, f"Student ID,Name\n{rows}".encode(), "roster.csv", "test")
    return {student.name: token for student, token in links.issue_missing(course.database, "test")}


def hidden_fields(page):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def signed_in(app, token):
    client = app.test_client()
    question = client.get(f"/sign-in/{token}", follow_redirects=True)
    assert client.post("/sign-in", data=hidden_fields(question)).status_code == 303
    return client


def post(client, path, **fields):
    """Sends a signed-in client's form, and follows the redirect."""
    token = hidden_fields(client.get("/sign-in"))["csrf_token"]
    return client.post(path, data={"csrf_token": token, **fields}, follow_redirects=True)


def sign_in_page(page, address, token):
    page.goto(f"{address}/sign-in/{token}")
    page.get_by_role("button", name="Sign in").click()
