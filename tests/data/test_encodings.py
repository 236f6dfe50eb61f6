import pytest

from colgame import ColgameError, inspect, read_ratings

ENGLISH = ["Toy Story", "Heat", "17"]
RUSSIAN = ["Война и мир", "Преступление и наказание", "Отцы и дети"]
POLISH = ["Łódź", "Kraków", "Gdańsk"]


def rows(titles):
    return "user,item,rating\n" + "".join(f"{n},{t},{n % 5 + 1}\n" for n, t in enumerate(titles))


@pytest.mark.parametrize(
    ("encoding", "titles", "is_noted"),
    [
        ("cp1252", ["17", "Größe", "Müller", "Köln"] * 40, True),
        ("cp1252", ["São João", "Coração", "€10"], True),
        ("cp1252", [*ENGLISH * 30, "André", "a\0b"], True),
        ("cp1252", ["Käufer", *map(str, range(3000))], True),
        ("cp1252", [*map(str, range(3000)), "Código", "Año"], True),
        ("cp1252", [*ENGLISH * 3000, "Voucher £40"], True),
        ("utf-16-le", ["17", "2045"], False),
        ("utf-16-be", [*ENGLISH, *RUSSIAN], False),
        ("utf-16-le", ["Pää"] * 30, False),
        ("utf-32", POLISH, False),
        ("utf-8", RUSSIAN * 900, False),
        ("utf-16-le", ["😀😀😀😀😀", "Heat"] * 1500, False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_is_read_without_naming_its_encoding(write, encoding, titles, is_noted):
    ratings = read_ratings(write(rows(titles).encode(encoding)))
    assert set(ratings.item_ids) == set(titles)
    assert ("encoding" in [found.code for found in ratings.findings]) == is_noted


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("cp1250", POLISH),
        ("cp1251", RUSSIAN),
        ("cp1253", ["Οδύσσεια", "Αλέξης Ζορμπάς"]),
        ("cp932", ["吾輩は猫である", "こころ", "雪国"]),
        ("gb18030", ["红楼梦", "三国演义", "西游记"]),
    ],
)
def test_another_code_page_is_asked_for(write, encoding, titles):
    path = write(rows(titles * 9).encode(encoding))
    try:
        said = " ".join(one.text for one in read_ratings(path).findings if one.severity != "note")
    except ColgameError as error:
        said = str(error)
    assert "--encoding" in said
    assert set(read_ratings(path, encoding=encoding).item_ids) == set(titles)


def test_a_header_in_another_code_page_names_the_cause(refusal):
    assert "--encoding" in refusal("Клиент;Товар\n1;7\n1;8\n".encode("cp1251"))


def test_a_guess_that_touches_no_item_is_only_noted(write):
    found = read_ratings(write("user,item,city\n1,a,Łódź\n1,b,Kraków\n".encode("cp1250")))
    assert [one.severity for one in found.findings if one.code == "encoding"] == ["note"]


def test_a_character_may_straddle_two_chunks(write, small_blocks):
    for padding in ("", "x"):
        titles = [f"{padding}x", *RUSSIAN * 30]
        assert set(read_ratings(write(rows(titles))).item_ids) == set(titles)


def test_a_named_encoding_overrides_the_guess(cli, write):
    path = write(rows(POLISH).encode("cp1250"))
    assert set(read_ratings(path).item_ids) != set(POLISH)
    ratings = read_ratings(path, encoding="cp1250")
    assert (set(ratings.item_ids), ratings.findings) == (set(POLISH), ())
    assert list(inspect(path, table=True, encoding="cp1250").columns[1].examples) == POLISH
    assert (
        "Łódź" in cli.json("inspect", path, "--encoding", "windows-1250")["columns"][1]["examples"]
    )


def test_a_byte_order_mark_is_no_part_of_a_name(write):
    path = write(rows(POLISH).encode("utf-8-sig"))
    assert inspect(path, table=True, encoding="utf-8").columns[0].name == "user"


@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        ("utf-8", "cannot be read as utf-8"),
        ("utf-16", "cannot be read as utf-16"),
        *((name, "is not known") for name in ("klingon", "hex", "", 8)),
    ],
)
def test_an_encoding_that_does_not_fit_is_refused(refusal, encoding, said):
    assert said in refusal(rows(POLISH).encode("cp1250"), encoding=encoding)


@pytest.mark.parametrize(
    "command",
    [
        *("inspect", "inspect --table", "measure", "plan", "compare", "coalitions --split 1:1"),
        *("coalitions --learner mocha --party-column user", "multitask --party-column user"),
        *("interactions", "vertical", "solve", "plot --json", "nash"),
    ],
)
def test_every_command_that_reads_text_takes_an_encoding(cli, write, command):
    path = write(rows(POLISH))
    assert "cannot be read as ascii" in cli.error(*command.split(), path, "--encoding", "ascii")


def test_a_game_keeps_its_accents(cli, write):
    path = write('NFG 1 R "Café" { "A" "B" } { 1 1 } 1 1'.encode("cp1252"), "game.nfg")
    found = cli.json("nash", path)
    assert (found["title"], found["warnings"]) == ("Café", [])
