"""What an LMS says in a launch and in its list of members. A field that it leaves empty may be absent or null."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from grader.course.lti.tool_values import CANVAS_USER
from grader.course.people.matching import Claims
from grader.course.store.schema import IdentityKind, LtiContext, Role
from grader.wording.quoting import one_line

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_NRPS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
_DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings"
_IN_THE_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
_MAX_TEXT = 255


def _tidy(text: str) -> str:
    """An LMS sends a variable's own name, such as `$Person.sourcedId`, where it has no value."""
    if text.startswith(("$Canvas.", "$Person.", "$User.")):
        return ""
    return one_line(text[:_MAX_TEXT])


Text = Annotated[str, BeforeValidator(lambda it: "" if it is None else it), AfterValidator(_tidy)]
Address = Annotated[str | None, Field(pattern=r"^[[:graph:]]*$")]


def role_of(roles: Iterable[str]) -> Role | None:
    """Only roles in the course count, and of two the lesser. Canvas calls a TA an instructor as well."""
    names = {it.removeprefix(_IN_THE_COURSE).lstrip("#/") for it in roles}
    if _TEST_USER in names:
        return None
    if "Learner" in names:
        return Role.STUDENT
    if any(it.startswith(("TeachingAssistant", "Instructor#TeachingAssistant", "Instructor#Grader")) for it in names):
        return Role.TA
    return Role.INSTRUCTOR if "Instructor" in names else None


class LmsUser(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True)
    user_id: str = Field(min_length=1, max_length=_MAX_TEXT, pattern=r"^[[:print:]]+$")
    roles: list[str]
    name: Text = ""
    email: Text = ""
    sis_id: Text = Field("", validation_alias="lis_person_sourcedid")
    canvas_id: Text = ""
    status: Text = "Active"

    @property
    def role(self) -> Role | None:
        return role_of(self.roles) if self.status in ("Active", "") else None

    def claims(self, issuer: str) -> Claims:
        """An LMS has its users confirm an address, and only lets those in whom its course has enrolled."""
        return Claims(
            IdentityKind.LTI,
            issuer,
            self.user_id,
            ids=(self.sis_id,) if self.sis_id else (),
            email=self.email,
            email_is_verified=True,
            name=self.name,
            lms_ids={"canvas": self.canvas_id} if self.canvas_id else {},
            is_staff=self.role is not Role.STUDENT,
        )


class Launch(LmsUser):
    """A launch whose signature was checked."""

    platform_id: int
    issuer: str = Field(validation_alias="iss")
    user_id: str = Field(validation_alias="sub", min_length=1, max_length=_MAX_TEXT, pattern=r"^[[:print:]]+$")
    roles: list[str] = Field(validation_alias=f"{CLAIM}roles")
    sis_id: Text = Field("", validation_alias=AliasPath(f"{CLAIM}lis", "person_sourcedid"))
    canvas_id: Text = Field("", validation_alias=AliasPath(f"{CLAIM}custom", CANVAS_USER))
    assignment: Text = Field("", validation_alias=AliasPath(f"{CLAIM}custom", "assignment"))
    context_id: Text = Field("", validation_alias=AliasPath(f"{CLAIM}context", "id"))
    context_title: Text = Field("", validation_alias=AliasPath(f"{CLAIM}context", "title"))
    link_id: Text = Field("", validation_alias=AliasPath(f"{CLAIM}resource_link", "id"))
    link_title: Text = Field("", validation_alias=AliasPath(f"{CLAIM}resource_link", "title"))
    line_item_url: Address = Field(None, validation_alias=AliasPath(_AGS, "lineitem"))
    line_items_url: Address = Field(None, validation_alias=AliasPath(_AGS, "lineitems"))
    scopes: list[str] = Field([], validation_alias=AliasPath(_AGS, "scope"))
    members_url: Address = Field(None, validation_alias=AliasPath(_NRPS, "context_memberships_url"))
    deep_linking: dict[str, Any] | None = Field(None, validation_alias=_DEEP_LINKING)

    def context(self) -> LtiContext:
        return LtiContext(
            platform_id=self.platform_id,
            context_id=self.context_id,
            title=self.context_title,
            members_url=self.members_url,
        )
