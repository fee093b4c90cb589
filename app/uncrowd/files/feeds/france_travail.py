"""Offers as France Travail's "Offres d'emploi" API, version 2, returns them."""

from typing import Any

from uncrowd.files.feeds.plain_text import plain_text, supplied

_TELLING_KEYS = frozenset(
    {"intitule", "nombrePostes", "lieuTravail", "romeCode", "typeContrat", "entreprise", "agence"}
)
_ATTRIBUTES = (
    "romeCode",
    "appellationlibelle",
    "typeContratLibelle",
    "natureContrat",
    "experienceLibelle",
    "qualificationLibelle",
    "dureeTravailLibelleConverti",
    "secteurActiviteLibelle",
    "alternance",
    "accessibleTH",
)


def is_offer(value: Any) -> bool:
    return isinstance(value, dict) and "title" not in value and not _TELLING_KEYS.isdisjoint(value)


def to_job(offer: dict[str, Any]) -> dict[str, Any]:
    place, skills = _part(offer, "lieuTravail"), offer.get("competences") or []
    skills = [
        skill.get("libelle") for skill in (skills if isinstance(skills, list) else [skills]) if type(skill) is dict
    ]
    attributes = {name: offer.get(name) for name in _ATTRIBUTES}
    attributes |= {"salaire": _part(offer, "salaire").get("libelle"), "codePostal": place.get("codePostal")}
    return {"id": offer.get("id")} | supplied(
        {
            "title": plain_text(offer.get("intitule")),
            "description": plain_text(offer.get("description")),
            "capacity": offer.get("nombrePostes"),
            "skills": skills,
            "occupation": offer.get("romeLibelle") or offer.get("romeCode"),
            "employer": _part(offer, "entreprise").get("nom"),
            "contract_type": offer.get("typeContrat"),
            "location": place.get("libelle"),
            "latitude": place.get("latitude"),
            "longitude": place.get("longitude"),
            "url": _part(offer, "origineOffre").get("urlOrigine"),
            "posted_at": offer.get("dateCreation"),
            "attributes": supplied(attributes),
        }
    )


def _part(offer: dict[str, Any], name: str) -> dict[str, Any]:
    part = offer.get(name)
    return part if isinstance(part, dict) else {}
