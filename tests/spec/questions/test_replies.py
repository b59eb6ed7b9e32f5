import pytest

from venire.spec.questions.replies import read_letter, read_number


@pytest.mark.parametrize(
    "reply",
    [
        *("4", " 4.", "4/5", "4 out of 5", "**4**", "４", "四", "4分", "我给四分。", "[[4]]"),
        "On a scale of 1 to 5: 4",
        "Rating: 4 (quite appealing)",
        "I would rate it a 4.",
        "4 - Good\n\nThere are 3 plates on 2 tables.",
        "There are 3 plates. The 2 sauces look fresh.\n**Answer:**\n4",
        "My first score is 2. On reflection the final answer is 4.",
        "<think>Maybe 2. Answer: 1</think>\n4",
        '{"score": 4}',
    ],
)
def test_ways_of_saying_four(reply):
    assert read_number(reply, 1, 5) == 4


@pytest.mark.parametrize(
    "reply",
    [
        *("", "3 or 4", "3-4", "3, maybe 4", "4/10", "4%", "1 to 5", "一般", "三或四"),
        "There are 4 people in the picture.",
        "4 people sit at a table.",
        "I cannot rate this a 4.",
        "1. The colour is good.\n2. The plate is clean.",
        "Score: 2. Score: 4.",
        "Number of people: 3",
    ],
)
def test_what_is_not_one_answer_is_unreadable(reply):
    assert read_number(reply, 1, 5) is None


@pytest.mark.parametrize(("reply", "number"), [("10", 10), ("1", 1), ("10/10", 10), ("3.5", 3.5)])
def test_numbers_are_read_whole(reply, number):
    assert read_number(reply, 1, 10) == number


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        *[(text, "B") for text in ("B", "(B)", "B. Rice", "Answer: B", "rice.", "I choose B.")],
        *[(text, None) for text in ("A or B", "A picture of rice", "D", "A, B", "Bread is good")],
    ],
)
def test_options_are_read_by_letter_or_label(reply, letter):
    assert read_letter(reply, {"A": "Noodles", "B": "Rice", "C": "Soup"}) == letter
