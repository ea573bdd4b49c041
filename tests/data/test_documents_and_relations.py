"""Reading running text, documents and relations from the forms in which people save them."""

import numpy as np
import pytest

import cogsim
from cogsim.data.domains import relations
from cogsim.data.domains.corpora import corpus_in, is_documents
from cogsim.data.domains.speech import utterances_in
from cogsim.data.reading import as_table
from cogsim.errors import InputError

PROSE = "a dog\nthe dog ran\nlook\nsee the big dog\nit is a big dog\nwell, that is not my dog\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def bags(data):
    corpus = corpus_in(data, True)
    words = np.array(corpus.vocabulary)[corpus.words]
    return [sorted(words[corpus.token_documents == document]) for document in range(len(corpus.documents))]


def schema(path, *more, same_type="auto", absent="auto", **options):
    return relations.schema_of((cogsim.read(path, **options), *map(cogsim.read, more)), same_type, absent)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("colour\nred\nlight blue\nvery dark green\nred\n", (4, 1)),
        ("kind\tsize\na big red one\tsmall\none\tnot so very big\n", (2, 1)),
        ("kind,size\nbig red one,small\nbig red one,not so big\n", (2, 2)),
        ("kind, size\nbig red one, small\nbig red one, not so big\n", (2, 2)),
        ("# made by hand, on a Monday\nkind size\ncat small\ncat big\ndog big\n", (3, 2)),
        ("kind size\n1 cat small\n2 cat big\n3 dog big\n", (3, 2)),
        ("kind,size\n" + f"{'a ' * 400}cat,small\n{'a ' * 300}dog,big\n" * 150, (300, 2)),
    ],
    ids=range(7),
)
def test_a_table_of_words_in_a_text_file_stays_a_table(saved, text, shape):
    table = cogsim.read(saved(text, "a.txt"))
    assert table.values.shape == shape and "lines" not in table.reading


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_prose_is_known_as_such_however_it_was_saved(saved, ending, encoding):
    table = cogsim.read(saved(f"\n{PROSE}\n \ncafé  au\tlait".replace("\n", ending), "a.txt", encoding))
    assert [table.text(row, 0) for row in range(len(table))] == [*PROSE.splitlines(), "café au lait"]
    with pytest.raises(InputError, match="lines=false"):
        cogsim.start("mixture", table)


def test_a_model_of_text_keeps_what_stands_round_a_comma_or_says_that_it_did_not(saved):
    text = "".join(f"well {word}, look at the {word}\n" for word in "abcdefgh")
    assert utterances_in(as_table(saved(text, "a.txt"), wants_text=True)).text.startswith("\nwella,lookatthea\n")
    assert "only the texts such as" in " ".join(cogsim.start("segmentation", saved(text)).algorithm.notes)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "The dog, the cat.\n(cat) CAT fish\n"),
        ("a.csv", 'id,year,text\n7,1999,"The dog, the cat."\n9,2001,(cat) CAT fish ...\n'),
        ("a.csv", "doc,word,count\nx,the,2\nx,dog,1\ny,cat,2\nx,cat,1\ny,fish,1\n"),
        ("a.csv", "word,doc,count\nthe,x,2\ndog,x,1\ncat,y,2\ncat,x,1\nfish,y,1\n"),
        ("a.csv", "n,word,remark,doc\n2,the,ok,x\n1,dog,ok,x\n2,cat,ok,y\n1,cat,ok,x\n1,fish,ok,y\n"),
        ("a.csv", "doc,word\nx,the\nx,the\nx,dog\nx,cat\ny,cat\ny,cat\ny,fish\n"),
        ("a.csv", ",the,dog,cat,fish\nOf dogs and cats,2,1,1,0\nWhat cats will eat,0,0,2,1\n"),
    ],
    ids=range(7),
)
def test_documents_come_in_several_forms(saved, name, text):
    table = as_table(saved(text, name), wants_text=True)
    assert is_documents(table) and bags(table) == [["cat", "dog", "the", "the"], ["cat", "cat", "fish"]]


def test_documents_and_words_may_be_known_by_number(saved):
    assert bags(cogsim.read(saved("doc_id,word_id,count\n1,5,2\n1,7,1\n2,7,1\n3,9,1\n"))) == [[*"557"], ["7"], ["9"]]


@pytest.mark.parametrize("roles", [{}, {"kind": "label"}])
def test_items_with_wordy_names_and_categories_are_not_documents(saved, roles):
    rows = "".join(f"the {n}th one of them,{n},a very {('small', 'big')[n % 2]} bird indeed\n" for n in range(6))
    assert not is_documents(cogsim.read(saved(f"name,size,kind\n{rows}"), columns=roles))


@pytest.mark.parametrize(
    "text",
    [
        "source,target\na,b\nb,c\na,c\n",
        "source,target\n1,2\n2,3\n1,3\n",
        "node1,node2,weight\n1,2,1\n2,3,1\n1,3,1\n",
        "weight,source,target\n1,a,b\n1,b,c\n1,a,c\n",
        ",from,to\n0,a,b\n1,b,c\n2,a,c\n",
        "Source,Target,Id,Weight\na,b,e1,1\nb,c,e2,1\na,c,e3,1\n",
    ],
    ids=range(6),
)
def test_a_list_of_links_is_a_square_matrix_of_one_type(saved, text):
    (relation,) = schema(saved(text)).relations
    assert relation.types == (0, 0) and relation.cells.tolist() == [[0, 1, 1], [0, 0, 1], [0, 0, 0]]


def test_what_is_not_listed_is_zero_unless_zeros_are_listed(saved):
    path = saved("who,film,value\na,x,1\nb,y,0\na,y,2\n")
    np.testing.assert_array_equal(schema(path).relations[0].cells, [[1, 2], [np.nan, 0]])
    np.testing.assert_array_equal(schema(path, absent="zero").relations[0].cells, [[1, 2], [0, 0]])


def test_relations_are_joined_by_their_names(saved):
    found = schema(saved(",x,y\na,1,0\nb,0,1\n"), saved(",p\nb,3\nc,4\na,5\n", "b.csv"))
    assert [kind.names for kind in found.kinds] == [("a", "b", "c"), ("x", "y"), ("p",)]
    np.testing.assert_array_equal(found.relations[0].cells, [[1, 0], [0, 1], [np.nan] * 2])
    assert found.relations[1].cells.ravel().tolist() == [5, 3, 4]


def test_a_matrix_with_telling_headings_stays_one_or_is_called_one(saved):
    assert not schema(saved("head,tail,wings\n1,0,1\n1,1,0\n0,1,1\n")).relations[0].is_list
    found = schema(saved("animal,head,count\ncat,2,0\ndog,3,1\nemu,0,4\n"))
    assert not relations.is_list(found.as_matrix(found.relations[0]))
    assert "read as a matrix" in schema(saved("a,b\n1,2\n2,3\n1,3\n4,1\n")).notes[0]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("who,film,value\na,x,1\nb,x,0\na,x,0\n", {}, r"\(a, x\) more than once"),
        ("who,film\na,x\nb,x\na,y\n", {"same_type": True}, "no name in common"),
        (",x,y\na,1,-1\nb,0,1\n", {}, "row a of column 'y' holds -1"),
        (",x,y\na,present,absent\nb,absent,absent\nc,present,present\n", {}, "needs numbers"),
        (",".join("abcdefghijkl") + "\n" + ("on,off," * 6 + "\n" + "off,on," * 6 + "\n") * 2, {}, "12 axes"),
    ],
    ids=range(5),
)
def test_a_relation_that_makes_no_sense_is_refused_with_its_cause(saved, text, settings, message):
    with pytest.raises(InputError, match=message):
        cogsim.start("irm", saved(text), **settings)
