from cogsim import models
from cogsim.session.model_search import SearchHit, by_question, search


def test_every_model_is_listed_once_under_its_familys_question() -> None:
    groups = by_question(models.REGISTRY.values())
    listed = [hit.model.name for hits in groups.values() for hit in hits]
    assert sorted(listed) == sorted(model.name for model in models.REGISTRY.values())
    assert SearchHit(models.find("kalman")) in groups[models.QUESTIONS["Conditioning"]]


def test_the_start_of_a_word_in_any_case_is_enough() -> None:
    assert search("KALM")[0] == SearchHit(models.find("kalman"))
    assert search("alman") == []


def test_every_word_must_match_and_an_author_finds_a_model() -> None:
    both = search("kemp induction")
    assert SearchHit(models.find("induction")) in both and set(both) < set(search("kemp"))
    assert search("kemp xylophone") == []


def test_either_spelling_finds_the_same() -> None:
    assert search("generaliz") == search("generalis") != []


def test_an_example_with_the_word_in_its_title_comes_before_a_model_that_only_mentions_it() -> None:
    hits = search("food web")
    assert hits[0].example is not None and hits[0].about.startswith("An example of Property induction.")
    assert SearchHit(models.find("induction")) in hits[1:]
