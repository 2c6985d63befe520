from slug import slug


def test_words_are_joined_by_hyphens():
    assert slug("Hello World") == "hello-world"


def test_punctuation_is_left_out():
    assert slug("  What, now?! ") == "what-now"
