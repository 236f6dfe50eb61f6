"""What a column's name says that it holds, as shops, their tools and data sets write it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from colgame.common.cells import MISSING
from colgame.data.reading.sheet import BASKET

_ID = (
    "(ids?|idx|index|no?|nr|num|number|nummer|numero|key|code?|codigo|codice|ref|reference"
    "|referenz|referencia|[ug]?uid|hash|identifiant|identifier)"
)
_OF = "(de?|du|del|dela|do|di)?"
_BUYER = (
    "((order|billing|billto|soldto|sellto|shop)?(customer|cust|client|buyer|shopper|purchaser)"
    "(user|account)?|soldto(party)?|kunden?|kd|kae?ufer|debitor|cliente|acheteur|comprador|klant)"
)
_USER = f"({_BUYER}|user|usr|reviewer|rater|benutzer|nutzer|utilisateur|usuario|utente)"
_PERSON = (
    "(member(ship)?|account|person|reader|viewer|listener|subscriber|consumer|guest|diner|patron|player"
    "|participant|learner|travell?er|critic|voter|student|respondent|surveyresponse|profile"
    "|patient|contact|crm|login|loyalty(card|member)?|kundenkarte|cartefidelite|socio|mitglieds?|adherent)"
)
_EMAIL = "(e?mail|emailadresse?|emailaddress|courriel|adressee?mail|correo(electronico)?)"
_LINE = "((order)?(lines?|lineitems?)|items|order(ed)?(?!item)|purchased|variant|product(?=item))?"
_ITEM = (
    f"{_LINE}(item|product|prod|article|art|artikel|produkt|produit|producto|articulo|prodotto"
    "|articolo|produto|material|part|stock|listing|goods|productservice"
    "|movie|film|pelicula|book|business|joke|song|track|anime|game|app|recipe|beer|show|video)"
)
_PLACE = "(artist|album|restaurant|hotel|place|course|content|offering|col|column)"
_ORDER = (
    "((amazon|sales|merchant)?order|sale(?=id|n)|basket|invoice|transaction|txn|receipt|cart|bill|ticket"
    "|(sales|billing)?doc(ument)?|increment|bestell(ung)?|auftrags?|rechnungs?|beleg|bon|warenkorb"
    "|commande|facture|panier|pedido|factura|ordine)"
)
_SALE = (
    f"({_ORDER}|purchased?|ordered|sales?|sold|event|posting|placed|kauf|verkaufs?|achat|vente"
    "|compra|venta)"
)
_WHEN = "(date|datetime|time|dt|at|on|am|datum|fecha|data)(utc|gmt)?"
_QUANTITY = (
    "(quantity|qty|units|pcs|pieces|menge|anzahl|stue?ck|stk|cant(idad)?|unidades|uds|quantite|qte)"
    "(ordered|sold|purchased|commandee?s?|facturee?s?|vendue?s?|vendidas?)?"
)
_UNDONE = (
    "(cancell?(ed|ation|ado)?|refund(ed)?|void(ed)?|return(ed)?|deleted|storn(o|iert)|retoure"
    "|erstattet|annul(ee?|ation)|rembourse|anulado|devuelto)"
)


def _numbered(noun: str) -> str:
    return f"({_ID}{_OF}{noun}|{noun}s?{_ID})"


# Role, kind, and the whole name without case, accents, punctuation or a unit in brackets.
# The first match counts, and within a role an earlier row is the better column.
_TABLE = (
    ("user", "person", _numbered(f"({_USER}(unique|master)|(unique|master|global){_USER})")),
    ("user", "person", f"{_numbered(_USER)}|u(id|idx)|kunnr|cardcode"),
    ("user", "person", f"{_USER}s?|u"),
    ("user", "person", f"{_numbered(_PERSON)}|{_numbered('[a-z]+(customer|kunden)')}"),
    (
        "user",
        "person",
        f"({_USER}|billing|contact|hashed|primary)?{_EMAIL}({_OF}{_USER}|hash|sha256)?",
    ),
    ("user", "person", f"{_PERSON}s?|{_BUYER}?user(name|login)|row"),
    ("user", "person", f"({_USER}|billing)?(phone|mobile|tele(phone|fono?))(no|number|nummer)?"),
    ("user", "name", f"({_USER}|{_PERSON}|billing|billto|full)name|nom(bre)?{_OF}{_USER}"),
    ("user", "household", f"household{_ID}?"),
    ("user", "author", f"authors?{_ID}?"),
    ("user", "device", f"(full)?visitor{_ID}?|(userpseudo|distinct|anonymous){_ID}?"),
    ("user", "device", f"(device|cookie|browser|gaclient){_ID}|cookie"),
    ("user", "visit", f"(user|ga)?session{_ID}?|visit{_ID}"),
    ("item", "code", f"{_numbered(_ITEM)}|[im](id|idx)|matnr"),
    ("item", "code", f"({_ITEM}?{_LINE}|seller|custom)skus?{_ID}?|ugs"),
    ("item", "code", f"{_ITEM}(handle|slug)"),
    ("item", "code", f"(asin|isbn|asinisbn)(1[03])?s?{_ID}?"),
    ("item", "code", f"{_LINE}(ean|upc|gtin|barcode|plu)(13)?{_ID}?|variant{_ID}|parentasin"),
    ("item", "name", f"(?!material$|stock$){_ITEM}(s|n|e)?(list|purchased|bought|ordered)?|i"),
    ("item", "code", f"{_numbered(_PLACE)}|ref(erencia|erenz)?|reference"),
    ("item", "name", f"{_ITEM}(name|title|bezeichnung)s?|nom(bre)?{_OF}{_ITEM}|titles?"),
    ("item", "name", f"{_PLACE}s?|variant|material|stock"),
    (
        "item",
        "name",
        f"{_ITEM}?desc(ription|ripcion)?|{_ITEM}details|bezeichnung|designation|libelle",
    ),
    ("count", "undone", f"({_ITEM}|{_LINE})({_QUANTITY}{_UNDONE}|{_UNDONE}{_QUANTITY})"),
    ("status", "flag", f"(is|was|order|line|item)?{_UNDONE}({_WHEN}|flag|reason)?"),
    ("status", "flag", f"{_WHEN}{_OF}{_UNDONE}"),
    ("time", "plain", f"({_SALE}(purchase)?|rating)?timestamp|ts|unix(review)?time|zeitstempel"),
    ("time", "plain", f"{_SALE}(created|placed)?{_WHEN}|{_WHEN}(of|{_OF}){_SALE}|t(dat|stamp)"),
    ("time", "plain", f"(created|rated|review|rating|occurred){_WHEN}|date(time)?|datum|fecha"),
    ("time", "plain", "time|erdat|audat"),
    ("event", "", "(event|action|behaviou?r|interaction|activity)(type|name|kind)?|ereignis"),
    ("trait", "other", f"(?!.*order)({_USER}|{_PERSON}|{_EMAIL}).*(status|state|type|created.*)"),
    ("status", "words", "(?!product|(item|article)type).*(status|state|type)|fulfill?ment"),
    ("status", "words", "(status|statut|etat|estado|stato).*|typ|tipo|belegart"),
    ("trait", "", ".*(ship|dispatch|deliver|liefer|versand|livraison|envio|entrega|fulfilled).*"),
    ("trait", "", ".*(birth|geburt|naissance|nacimiento|sign(up|ed)|regist|login|export).*|dob"),
    ("trait", "", ".*(first|previous|updat|modif|expir|release|since|joined|due).*"),
    ("time", "vague", ".*(timestamp|datum|date(key|id)).*|.+(time|date|edat|edon)|created"),
    ("time", "vague", "(date|fecha|paid(at|on)).*"),
    ("rating", "plain", f"({_ITEM}|user|overall|review|star|my|your)?ratings?|ratingvalue|stars?"),
    ("rating", "plain", "(review)?overall|reviewscore|bewertung|sterne|(valora|califica)cion"),
    ("rating", "score", "scores?|puntuacion"),
    ("trait", "", "(avg|average|mean|std|num|total).*(rating|score)s?|(rating|score).*(count|avg)"),
    ("rating", "aspect", "(rating|score|stars).*(?<!id)|.*(rating|score|stars)"),
    ("rating", "vague", "(vote|grade|preference|pref|label|feedback|note|nota)s?|r"),
    ("rating", "amount", "values?|rate|wert|valeur|valor"),
    ("basket", "", f"{_numbered(_ORDER)}|{_ORDER}(name)?|vbeln"),
    ("count", "quantity", f"({_ITEM}|{_LINE}|total|bestell)?{_QUANTITY}"),
    ("count", "quantity", "net(quantity|itemssold)"),
    ("count", "weight", "(event|num|n|is|total)?(cnt|count|frequency|hours|playtime|bought)"),
    ("count", "weight", "(num|n|is)?(play|click|view|listen|purchase|visit)(s|d|ed|count)?"),
    ("count", "weight", "(?!item|product|net|gross|unit|total).*(weight|confidence|strength)"),
    ("trait", "", ".*(discount|refund|tax|fee|profit|margin|rabatt|remise|descuento|balance).*"),
    ("price", "each", ".*(price|preis|precio|prix|cost).*"),
    ("price", "total", ".*(amount|amt|revenue|spen[dt]|betrag|importe|montant).*"),
    ("price", "total", ".*total|sales(value)?|.*umsatz"),
    ("trait", "", ".*(day|week|month|year|hour|quarter|season|categor|brand|store|shop|channel).*"),
    ("trait", "", ".*(device|country|region|city|currency|payment|method|dow|tag|jour|monat)"),
    ("trait", "", "age|gender|sex|position|rank|page|step|size|line|c1|mois|mes|dia|jahr"),
)
_PATTERN = re.compile("|".join(f"(?P<r{n}>{row[2]})" for n, row in enumerate(_TABLE)))
_QUALIFIER = re.compile(r"(?i)^(\w{3,}\.(?=\w{3})|(fk|dim)_|(sum|count) of )")  # of a query

# Found in event types and statuses, in lower case.
DOING = (
    r"view|click|purchase|cart|checkout|transaction"
    r"|^(pv|buy|bought|order|sale|fav|play|listen|watch|download)$"
)
_UNDOING = re.compile(
    r"remove|refund|return(?!ing|able|.?cust)|cancel(?!l?ing)|(?<!a)void|dislike|unlike|delete|fail"
    r"|declin|denied|reject|revers(ed|al)|trash$|charge.?back|credit.?(note|memo)|-draft$"
    r"|^(impression|abandoned|expired|(suspected.)?fraud)$"
    r"|storn|erstatt|retour|gutschrift|abgebrochen|abgelehnt|widerruf|fehlgeschlagen"
    r"|annul[eéla]|rembours|^avoir|chou[eé]|refus[eé]|\banula|reembols|devuel|devoluc|rechaz|fallid"
)
_NOT_WHOLLY = re.compile(
    r"par[tc]i|teil|^(no|not|non|nicht|kein|sin|un)e?(\b|_|canc|ret|ref)"
    r"|(return|refund|cancellation).(denied|reject|declin)"
)
# These make a status of a column with any name.
CALLED_OFF = (
    r"(?i)^(cancell?ed|refunded|voided|returned|storniert|erstattet|(annul|rembours)[eé]e?"
    r"|(cancel|anul|reembols)ad[oa])$"
)
_NO = re.compile(r"[\W0]*(eur|usd|gbp)?|f(alse|alsch|aux|also)?|n|nein|nat")

_CATALOGUE_ID = re.compile(r"B0[0-9A-Z]{8}|0[1-9]\d{7}[\dX]|97[89]\d{10}|tt\d{7,8}")
_JUDGED_LABELS = 200


@dataclass(frozen=True)
class Meaning:
    """A name's row in the table. An unknown name has no ``role``."""

    role: str = ""
    kind: str = ""
    rank: int = len(_TABLE)


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    """What a column's name suggests.

    >>> [meaning_of(name).role for name in ("Kunden-Nr.", "Lineitem sku", "Fecha de pedido", "x")]
    ['user', 'item', 'time', '']
    """
    keys = (name_key(one)[:60] for one in (name, _QUALIFIER.sub("", name[:200])))
    found = next(filter(None, map(_PATTERN.fullmatch, keys)), None)
    if not found or not found.lastgroup:
        return Meaning()
    rank = int(found.lastgroup[1:])
    return Meaning(*_TABLE[rank][:2], rank)


def named_as(names: Iterable[str], role: str, *kinds: str) -> list[str]:
    """The names that suggest this role, and one of ``kinds`` if any are given; the best first."""
    found = {name: one for name in names if (one := meaning_of(name)).role == role}
    fitting = (name for name, one in found.items() if not kinds or one.kind in kinds)
    return sorted(fitting, key=lambda name: found[name].rank)


def is_visit(name: str) -> bool:
    return name == BASKET or meaning_of(name).kind == "visit" or meaning_of(name).role == "basket"


def is_plural(name: str) -> bool:
    """Whether a column is named as a list of items."""
    key = name_key(name)
    is_list = re.search("(?<!s)s$|list$|s(pur|bou|ord)", key) or name.endswith("(s)")
    return bool(is_list and meaning_of(name).role == "item") or key in (
        "basket",
        "cart",
        "warenkorb",
        "panier",
    )


def is_identifier(name: str) -> bool:
    ending = r"((?<!pa)(?<!val)id|key|hash|number|nummer|nr|ref|[\W_]no)\W*$"
    return bool(re.search(ending, name.lower().removesuffix(":token")))


def undoes(word: str, kind: str = "words") -> bool:
    """Whether a cell in lower case, in a column of this kind, says that the row does not count."""
    if kind == "flag":
        return not (word in MISSING or _NO.fullmatch(word) or _NOT_WHOLLY.search(word))
    found = _UNDOING.search(word) if kind == "words" else re.search(CALLED_OFF, word)
    return bool(found) and not _NOT_WHOLLY.search(word)


def side_role(corner: str) -> str | None:
    """What runs down the side of a wide sheet, by its corner: "movie", "user/item", ..."""
    role = meaning_of(re.split(r"[/\\]", corner)[0]).role
    return role if role in ("user", "item") else None


def labelled_role(labels: Sequence[str]) -> str | None:
    """Whether most of these IDs say themselves that they are a "user" or an "item"."""

    def role(label: str) -> str | None:
        if _CATALOGUE_ID.fullmatch(label):  # ASIN, ISBN, IMDb
            return "item"
        numbered = re.fullmatch(r"([^\W\d_]{1,20})[ _#:.-]{,2}\d+", label)
        return side_role(numbered[1]) if numbered else "user" if "@" in label else None

    judged = labels[:_JUDGED_LABELS]
    found = Counter(map(role, judged)).most_common(1)
    return next((name for name, count in found if count > 0.8 * len(judged)), None)


def name_key(name: str) -> str:
    bare = re.sub(r":(token|float)$|[(\[].*[)\]]$", "", name.strip())  # RecBole's types, units
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", bare).lower()))
