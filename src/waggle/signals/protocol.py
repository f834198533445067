"""The envelope, and the rules that a message must meet. It is msgspec, not pydantic, because this path is hot."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from waggle.errors import BadInput

MessageType = Literal["broadcast", "request", "response"]
Subtype = Literal[
    "knowledge_check",
    "task_delegation",
    "skill_request",
    "model_recommendation",
    "knowledge_match",
    "task_claim",
    "discovery",
    "routed_share",
    "skill_share",
    "model_recipe",
]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
Content = dict[str, Any]

MAX_BATCH = 1000
TYPE_OF: dict[Subtype, MessageType] = {
    "knowledge_check": "request",
    "task_delegation": "request",
    "skill_request": "request",
    "model_recommendation": "request",
    "knowledge_match": "response",
    "task_claim": "response",
    "discovery": "broadcast",
    "routed_share": "broadcast",
    "skill_share": "broadcast",
    "model_recipe": "broadcast",
}
SUBJECT_FIELDS: dict[Subtype, tuple[str, ...]] = {
    "knowledge_check": ("query", "topic"),
    "task_delegation": ("task",),
    "skill_request": ("skill", "query"),
    "model_recommendation": ("query",),
    "skill_share": ("name", "skill", "patternKey"),
}
"""These subtypes are about something, which one of these fields of their content must name."""


class Recipient(Struct, rename="camel"):
    user_id: Name
    reason: str = ""


class Post(Struct, rename="camel", gc=False, omit_defaults=True):
    """A message as its sender writes it."""

    type: MessageType
    subtype: Subtype
    content: Content
    sender_id: Name | None = None
    team_id: Name | None = None
    reference_id: Name | None = None
    routing: Annotated[list[Recipient], Meta(max_length=100)] | None = None


class Message(Struct, rename="camel", gc=False):
    """A message as the log keeps it."""

    id: str
    team_id: str
    sender_id: str
    type: MessageType
    subtype: Subtype
    content: Content
    reference_id: str | None
    routing: list[Recipient] | None
    created_at: datetime


class Batch(Struct):
    signals: list[Post]


class Accepted(Struct):
    accepted: int


class Dispatched(Struct):
    dispatched: bool
    response: str
    message: Message


def text_at(content: Content, *fields: str) -> str | None:
    """The first of `fields` that holds some text."""
    for field in fields:
        if isinstance(value := content.get(field), str) and value.strip():
            return value
    return None


def subject(message: Post | Message) -> str:
    return text_at(message.content, *SUBJECT_FIELDS[message.subtype]) or ""


def check(post: Post) -> None:
    if TYPE_OF[post.subtype] != post.type:
        raise BadInput(
            f"Invalid type-subtype combination: {post.type}/{post.subtype}; send it as a {TYPE_OF[post.subtype]}."
        )
    if post.subtype in SUBJECT_FIELDS and not subject(post):
        fields = " or ".join(f"content.{field}" for field in SUBJECT_FIELDS[post.subtype])
        raise BadInput(f"A {post.subtype} needs some text in {fields}; add it.")
    if post.subtype == "skill_share" and not text_at(post.content, "content", "patternKey"):
        raise BadInput("A shared skill needs its text in content.content; add it.")
