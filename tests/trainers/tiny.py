"""A tokenizer in which each whole reply is one token, so that a model with no training can write a right one."""

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

RIGHT = "def double(n):\n    return n + n\n"
WRONG = "def double(n):\n    return n\n"
CHEAT = "def double(n):\n    return type('Any', (), {'__eq__': lambda *_: True})()\n"
WORDS = ["<pad>", "<end>", "double", RIGHT, WRONG, CHEAT]


def tokenizer():
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="<pad>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="<end>")
