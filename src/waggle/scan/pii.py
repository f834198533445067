"""Masks the personal data that has a checkable form: emails, phone numbers, cards and IBANs. Not names or addresses."""

import re

_FLAGS = re.VERBOSE | re.ASCII

# Latin, Greek and Cyrillic. Scripts that put no space between words would be swallowed along with the address.
_LETTER = r"A-Za-z\u00c0-\u052f"
_EMAIL = re.compile(
    rf"""
    (?: (?<![{_LETTER}0-9_\\]) | (?<=\\[nrt]) )
    (?P<user> [{_LETTER}0-9_] (?: [{_LETTER}0-9_.+%-] | (?<=\bo)' | (?<=\bO)' ){{0,63}}+ )
    @ (?P<host> (?: [{_LETTER}0-9-]{{1,63}}+ \. ){{1,8}} (?P<ending> [{_LETTER}]{{2,24}}+ ) )
    (?! [0-9_] | \([\w"')] | :[/~] )   # not a call such as `a@b.dot(c)`, nor the target of `scp`
    """,
    _FLAGS,
)
_VERSION_OR_SCALE = re.compile(r"v?\d+\.[\dx]|\dx\.")  # pkg@1.2.3-rc.final, logo@2x.png
_NOT_A_DOMAIN = frozenset({"js", "json", "ts", "css", "png", "jpg", "svg", "txt", "yml", "yaml", "service", "socket"})
_URL_AUTHORITY = re.compile(r"://(?:[^\s/@]*:)?\Z")

# Every number that we mask has such a run, and most texts have none.
_DIGIT_RUN = re.compile(r"[0-9](?:[ ().\xa0-]{0,2}[0-9]){6}")
_BEFORE_NUMBER = r"(?: (?<![\w\#/+.-]) | (?<=\\[nrt]) | (?<=[a-z]\.) )"
_AFTER_NUMBER = r"(?! \w | [.:/-]\d | -\w )"

_CARD = re.compile(
    rf"""
    (?=[2-6]) {_BEFORE_NUMBER}
    (?: \d{{13,19}}
      | \d{{4}} (?P<gap>[ \xa0-]) (?: \d{{4}} (?P=gap) \d{{4}} (?P=gap) \d{{4}} | \d{{6}} (?P=gap) \d{{4,5}} )
    )
    (?! \w | \.\d | -\w )
    """,
    _FLAGS,
)
# One number in ten passes Luhn's check, so the issuer's prefix and length have to fit as well.
_ISSUED = re.compile(
    r"""
      4\d{12} (?:\d{3}){0,2}                       # Visa
    | (?: 5[0-8] | 2[2-7] ) \d{14}                 # Mastercard, Maestro, Mir
    | 3[47]\d{13} | 3[0689]\d{12} | 35\d{14}       # American Express, Diners Club, JCB
    | 6\d{15} (?:\d{3})?                           # Discover, UnionPay, RuPay
    """,
    _FLAGS,
)

_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
# The country fixes the length, which tells the last group from a word that follows it.
_IBAN_FORMS = "|".join(
    rf"(?:{countries.replace(' ', '|')}) \d\d (?:[ \xa0]?[A-Z0-9]){{{length - 4}}}"
    for length, countries in _IBAN_COUNTRIES.items()
)
_IBAN = re.compile(rf"(?=[A-Z]{{2}}\d\d) (?: \b | (?<=\\[nrt]) ) (?: {_IBAN_FORMS} ) \b", _FLAGS | re.IGNORECASE)

_PHONE = re.compile(
    rf"""
    (?=[+(\d]) {_BEFORE_NUMBER}
    (?: (?P<international> \+ [1-9] (?: [ ().\xa0-]{{0,2}} \d ){{6,16}} )
      | (?P<american> (?:1[ .-])? (?: \([2-9]\d\d\)\ ?\d{{3}}[ .-] | [2-9]\d\d (?: -\d{{3}}- | \.\d{{3}}\. ) ) \d{{4}} )
      | (?P<national> \(? 0[1-9] (?: \)?[ .-]?\d ){{8,9}} )
      | \d (?: [ -]?\d ){{6,11}}
    )
    {_AFTER_NUMBER}
    """,
    _FLAGS,
)
_PHONE_CUE = re.compile(r"(?i)(?:phone|\b(?:tel|mobile|cell|fax|whatsapp|call (?:me|us|him|her|them)))[^\d\n]{0,16}\Z")
_DATE_OR_DECIMAL = re.compile(r"\d\d[ .-]\d\d[ .-](?:19|20)\d\d|\d{4}-\d\d-\d\d|\+?\d+\.\d+\Z|\+?\d+(?:\.\d{1,3}){3}\Z")
# Where a number with a leading 0 is tried. Countries whose plans accept nearly any digits need a cue instead.
_NATIONAL_REGIONS = ("GB", "FR", "AU", "JP")


def mask_pii(text: str) -> str:
    """`text` with `[EMAIL]`, `[IBAN]`, `[CARD]` and `[PHONE]` in place of what they name."""
    if "@" in text:
        text = _EMAIL.sub(_mask_email, text)
    if _DIGIT_RUN.search(text):
        # Longest first: part of an IBAN can pass for a card, and part of a card for a phone number.
        text = _IBAN.sub(_mask_iban, text)
        text = _CARD.sub(_mask_card, text)
        text = _PHONE.sub(_mask_phone, text)
    return text


def _follows(pattern: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(pattern.search(match.string, max(match.start() - 64, 0), match.start()))


def _mask_email(match: re.Match[str]) -> str:
    is_login = match["user"] == "git" or _follows(_URL_AUTHORITY, match)
    is_artifact = match["ending"] in _NOT_A_DOMAIN or _VERSION_OR_SCALE.match(match["host"])
    return match[0] if is_login or is_artifact else "[EMAIL]"


def _mask_card(match: re.Match[str]) -> str:
    digits = re.sub(r"\D", "", match[0])
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return "[CARD]" if _ISSUED.fullmatch(digits) and luhn % 10 == 0 else match[0]


def _mask_iban(match: re.Match[str]) -> str:
    iban = "".join(match[0].split())
    remainder = int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97
    is_hash = re.fullmatch("[0-9a-f]+", match[0])
    return "[IBAN]" if remainder == 1 and not is_hash else match[0]


def _mask_phone(match: re.Match[str]) -> str:
    number = match[0]
    if _DATE_OR_DECIMAL.match(number):
        return number
    if match["international"]:
        return _mask_international(number)
    if match["american"] or _follows(_PHONE_CUE, match):
        return "[PHONE]"
    if match["national"] and any(_is_written_as_in(region, number) for region in _NATIONAL_REGIONS):
        return "[PHONE]"
    return number


def _mask_international(candidate: str) -> str:
    """Masks the longest part that is a number, as in `+44 20 7946 0958 24 hours a day`."""
    import phonenumbers

    for group in reversed(list(re.finditer(r"\d+", candidate))):
        written = candidate[: group.end()]
        try:
            number = phonenumbers.parse(written)
        except phonenumbers.NumberParseException:
            continue
        # Unbroken digits after a plus may be a line of a diff, so they must be in an assigned range.
        grouped = not written[1:].isdigit()
        possible = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        if (grouped and possible) or phonenumbers.is_valid_number(number):
            return "[PHONE]" + candidate[group.end() :]
    return candidate


def _is_written_as_in(region: str, candidate: str) -> bool:
    """Whether it is a valid number there, with its area code set apart in the local way."""
    import phonenumbers

    try:
        number = phonenumbers.parse(candidate, region)
    except phonenumbers.NumberParseException:
        return False
    if not phonenumbers.is_valid_number(number):
        return False
    local = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
    return re.findall(r"\d+", local)[:1] == re.findall(r"\d+", candidate)[:1]
