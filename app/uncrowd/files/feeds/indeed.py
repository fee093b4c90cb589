"""Indeed's XML job feed: a <source> of <job> elements, whose values are usually CDATA."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from uncrowd.errors import BadInput, TooLarge
from uncrowd.files.feeds.plain_text import joined, plain_text, supplied
from uncrowd.files.source import Source
from uncrowd.market import limits

_ATTRIBUTES = ("requisitionid", "sourcename", "postalcode", "country", "salary", "education", "experience")


def jobs_in(source: Source) -> Iterator[dict[str, Any]]:
    try:
        yield from map(_to_job, _job_elements(source))
    except DefusedXmlException:
        raise BadInput("declares XML entities or external references, which are not expanded; remove them") from None
    except (ParseError, LookupError) as error:
        raise BadInput(f"is not well-formed XML: {error}") from None
    except ValueError as error:
        if isinstance(error, BadInput | UnicodeError):
            raise
        raise BadInput(f"cannot be decoded as it declares ({error}); name its encoding with --encoding") from None


def _job_elements(source: Source) -> Iterator[Element]:
    """XML names its own encoding, so it is read as bytes unless the user names another."""
    stream: Any = source.binary() if source.encoding == "utf-8" else source.text()
    parents: list[Element] = []
    found = False
    for event, element in iterparse(stream, ("start", "end")):
        if event == "start":
            parents.append(element)
            if len(parents) > limits.NESTING:
                raise TooLarge(f"is nested more than {limits.NESTING} levels deep")
            continue
        parents.pop()
        if _name(element) == "job" and parents:
            found = True
            yield element
            parents[-1].remove(element)
        elif not parents and not found and _name(element) != "source":
            raise BadInput(f"is XML with the root <{_name(element)}>, but an Indeed feed is a <source> of <job>s")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _content(element: Element) -> str:
    """With any markup that was written without CDATA."""
    return ((element.text or "") + "".join(tostring(child, encoding="unicode") for child in element)).strip()


def _to_job(job: Element) -> dict[str, Any]:
    contents: dict[str, list[str]] = {}
    for child in job:
        if content := _content(child):
            contents.setdefault(_name(child), []).append(content)
    first = {name: values[0] for name, values in contents.items()}
    contract_types = [name.strip() for value in contents.get("jobtype", ()) for name in value.split(",")]
    attributes: dict[str, Any] = {name: first.get(name) for name in _ATTRIBUTES}
    attributes["jobtypes"] = contract_types if len(contract_types) > 1 else None
    attributes["cities"] = contents["city"] if len(contents.get("city", ())) > 1 else None
    return {"id": first.get("referencenumber")} | supplied(
        {
            "title": plain_text(first.get("title")),
            "description": plain_text(first.get("description")),
            "occupation": plain_text(joined(*contents.get("category", ()))),
            "employer": plain_text(first.get("company")),
            "contract_type": next(iter(contract_types), None),
            "location": joined(first.get("city"), first.get("state")) or first.get("country"),
            "remote": _is_remote(first),
            "url": first.get("url"),
            "posted_at": first.get("date"),
            "expires_at": first.get("expirationdate"),
            "attributes": supplied(attributes),
        }
    )


def _is_remote(job: dict[str, str]) -> bool | None:
    """A hybrid job still has a place that the seeker must reach."""
    if "remotetype" in job:
        return job["remotetype"].lower() in ("fully remote", "remote")
    return job.get("city", "").lower() == "remote" or None
