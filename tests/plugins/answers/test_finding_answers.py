import pytest

from dotstore_plugins.answers import answer_key, find_answer, judge, stated_answer

WORK = "First we add the parts, 3 + 4 = 7.\nThen we go on with the rest.\n\n"
CHOICE = "Which city?\nA. Rome\nB. Paris\nC. Oslo"


@pytest.mark.parametrize(
    ("ending", "value"),
    [
        (r"So it is $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (r"\[ \boxed{\$1{,}200.00} \]", "1200"),
        (r"$\boxed 5$", "5"),
        (r"\boxed{2014!}", "2014!"),
        (r"\boxed{\text{June 20}}", "June 20"),
        (r"$\boxed{\{1, 2\}}$", r"\{1, 2\}"),
        (r"\boxed{\text{Evelyn}}", "Evelyn"),
        (r"\boxed{4.5\times10^{33}}", r"4.5\times10^{33}"),
        (r"The side is \boxed{3}, so the area comes to \boxed{9}.", "9"),
        ("\\boxed{3}\nWait, that is wrong. The answer is 4.", "4"),
        ("\\boxed{3}\nIf he had two more, the answer would be 5.", "3"),
        ("\\boxed{3}\n**Final Answer**\n\\boxed{3.0}", "3"),
        ("<answer>\n18\n</answer>", "18"),
        (r"<ANSWER>So we get \boxed{18}</ANSWER>", "18"),
        ('{"reason": "sums", "answer": "18"}', "18"),
        ('{"answer": "\\\\frac{1}{2}"}', r"\frac{1}{2}"),
        ('Action: Answer("C")', "C"),
        (r"$\framebox[1.2\width]{5}$", "5"),
        (r"$\boxed5$", "5"),
        (r"\boxed{A \text{ is a knave and } B \text{ is not}}", "A is a knave and B is not"),
        (r"So it is $\boxed{25}$. The answer is $m+n$.", "25"),
        (r"The answer is 1,\! 000,\! 000", "1000000"),
        (r"The answer is $5! \cdot 3$.", r"5! \cdot 3"),
        ("The answer is n!", "n!"),
        ("The answer is 2³ – 1 = 7.", "7"),
        ("(The correct answer would be 16 - 16i.)", "16 - 16i"),
        ("That gives the usual answer:\n\n**Answer:** A river.", "A river"),
        ("One answer is a check, but the common answer is a river.\n\nFinal answer: A river.", "A river"),
        (r"Therefore, $x = 2\sqrt{3}$.", r"x = 2\sqrt{3}"),
        (r"Therefore it simplifies to $\frac{x+1}{2}$.", r"\frac{x+1}{2}"),
        ("#### 1,018", "1018"),
        ("Step 3: #### 18", "18"),
        ("A: 18", "18"),
        ("# Answer\n\n2\\sqrt{3}", r"2\sqrt{3}"),
        ("### Final Answer\n18", "18"),
        ("Final Answer: The final answer is $18$. I hope it is correct.", "18"),
        ("The answer is 18 dollars, because 9 * 2 = 18.", "18"),
        ("The answer is 3.5.", "3.5"),
        ("The answer is -4!", "-4"),
        ("The answer is:\n\\[\nx = 18\n\\]", "18"),
        ("The answer is 18. This answer is in line with the estimate.", "18"),
        ("**Answer:** She needs **20 cups** for 3 hens.", "20"),
        ("**Answer: 60 %**", "60%"),
        ("The answer is (B).", "B"),
        ("The correct option is **B. Paris**", "B"),
        ("So the solution is Choice_B: Paris.", "B"),
        ("So B is the correct answer.", "B"),
        ("Maybe the answer is C, but that is too late. I'll go with B.", "B"),
        ("So the output of `f('a1')` is `'1a'`.", "'1a'"),
        ("**Bill is now on the 18th floor.**", "18"),
        ("So 1 + 1 = 2.\nI think that's solid.", "2"),
        (r"So the area is $12\pi$ square units.", "12π"),
        ("Thus the sum of all $n$ with $n^2 < 50$ that are not prime is 11.", "11"),
        ("Hence the minimum is 4, achieved when $x = 2$.", "4"),
        ("So when x = 2, the height is 5.", "5"),
        ("So there are 5 ways, and each is 2 steps long: 5 * 2 = 10.", "10"),
        ("Each bag costs $2, so she will spend 12 * $2 = $24.", "24"),
        ("So 232 - 196 = 36 candies are pink.", "36"),
        ("Therefore, the dress was 90cm long.", "90"),
        ("Thus option B is correct.", "B"),
        ("The answer is Paris.", "Paris"),
        ("The answer is a tree.", "a tree"),
        ("Answer: No, he does not.", "No"),
        ("So Janet makes **$18** a day.", "18"),
        ("She makes **$18** a day.\n\nLet me know if you need more help!", "18"),
        ("So Sam is **6 years old**. (Ruby is then 6 × 6 = 36.)", "6"),
        ("The city is **Paris**.", "Paris"),
        ("Therefore, he has 12 apples left.", "12"),
        (r"Thus the sum is $\frac{\pi}{2}$.", r"\frac{\pi}{2}"),
        ("So she has\n\\[\n30 - 20 = 10\n\\]", "10"),
        ("所以答案是18个。", "18"),
        ("答案：B", "B"),
        ("故选：C。", "C"),
        ("答：小明还剩5个苹果。", "5"),
        ("したがって、答えは１８個です。", "18"),
        ("正解は「東京」です。", "東京"),
    ],
)
def test_the_final_answer_is_found_in_short_form(ending, value):
    found = find_answer(WORK + ending)
    assert (found.value, found.offered) == (value, ())


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("18", "18"),
        ("Paris.", "Paris"),
        ("B", "B"),
        ("B. Paris\n\nIt lies on the Seine.", "B"),
        ("Yes, it is.\nSee above.", "Yes"),
    ],
)
def test_a_reply_may_open_with_its_answer(reply, value):
    assert find_answer(reply, CHOICE).value == value


@pytest.mark.parametrize(
    "ending",
    [
        "Both views have their merits, and historians have argued over them since 1945.",
        "#### Summary\nBoth views have their merits.",
        "The answer is not 5.",
        "The answer is that both are equally heavy.",
        "It is unlike the riddle (where the answer would be neither).",
        "Thus, impossible.\nI",
        "The answer is straightforward.",
        "I wonder whether the answer is 5.",
        "So it is either 5 or 6.",
        "Put your answer in \\boxed{}.",
        "So the total is \\boxed{1",
        "【答案】20世纪的经验主要有：坚持自力更生为主，力争外援和利用已有的科学成果；通过自己的研究培养人才。",
        "The answer is that none of the choices are correct.",
        "In short, **be careful** out there.",
        "The answer is that it depends on what one values most in life.",
    ],
)
def test_an_essay_has_no_final_answer(ending):
    found = find_answer(WORK + ending)
    assert found is None or found.value is None


def test_a_number_in_a_sentence_is_no_answer_to_a_question_that_asks_for_none():
    reply = WORK + "Answer: Switch doors, to win with probability 2/3."
    assert find_answer(reply, "What is the chance of winning?").value == "2/3"
    assert find_answer(reply, "There are 3 doors. Should you switch?").value != "2/3"


@pytest.mark.parametrize(
    "ending",
    [
        r"\boxed{3} or \boxed{4}",
        "\\boxed{4}\n\\boxed{5}\n\\boxed{3}",
        r"It is \boxed{4}. Alternatively, it could be \boxed{3}.",
        "<answer>4</answer><answer>3</answer>",
        "The answer is 4. The answer is 3.",
        "The answer is 3 or 4.",
        "The answer is 3, or maybe 4.",
        "The answer is either 4 or 3.",
        "The answer is 3. Or maybe it is 4.",
        "The answer is 3 (or maybe 4).",
        "#### 4\n#### 3",
    ],
)
def test_a_reply_that_offers_several_answers_is_not_right(ending):
    assert judge(find_answer(WORK + ending), "3")[0] is False


def test_several_boxes_are_right_where_the_reference_has_as_many_values():
    assert judge(find_answer(r"The roots are \boxed{3} and \boxed{4}."), "4, 3")[0] is True


@pytest.mark.parametrize(
    ("ending", "expected"),
    [("Thus, $x=1$ and $y=2$.", "(1, 2)"), (r"It is $\boxed{12}$, which is choice $\boxed{B}$.", "12")],
)
def test_every_part_of_an_ending_counts(ending, expected):
    assert judge(find_answer(WORK + ending), expected)[0] is True


def test_an_amount_that_the_question_offers_is_a_thing_and_no_number():
    problem = "Which is heavier, 1 kilogram of steel or 1 feather?"
    replies = [
        "**1 kilogram of steel** is heavier",
        "Answer: 1 kilogram of steel is heavier.",
        "**1 feather**",
    ]
    found = [find_answer(reply, problem) for reply in replies]
    assert [each.value for each in found] == ["1 kilogram of steel", "1 kilogram of steel", "1 feather"]
    first, second, third = (answer_key(each.text, problem) for each in found)
    assert first == second != third


def test_a_step_states_an_answer_only_in_so_many_words():
    assert stated_answer("So the answer should be 5 cents.") == "5"
    assert stated_answer("So she has 5 cents.") is None


@pytest.mark.parametrize(
    "piece", ["\\boxed{", "<answer>", "the answer is ", "**", "$", "(", "1,", " ", "\n", "A: ", "\\["]
)
def test_a_reply_that_is_stuck_in_a_loop_is_not_right(piece):
    found = find_answer("So " + piece * 100_000)
    assert found is None or not judge(found, "7")[0]
