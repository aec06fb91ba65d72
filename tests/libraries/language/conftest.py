import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from ciaogiro.bots import TextPlayer, load_bot
from tests.bots.made import situations

SMALL = {"planks": 4, "pawns": 2, "pawns_to_win": 1}
TEMPLATE = "{% for m in messages %}{{ m.content }}<end>{% endfor %}"


def tokenizer_for(prompts):
    """It learns the rules as a few long tokens, which keeps the tests quick."""
    learner = Tokenizer(models.BPE(unk_token="<pad>"))
    learner.pre_tokenizer, learner.decoder = pre_tokenizers.Split("\n", "isolated"), decoders.Fuse()
    special = ["<pad>", "<end>"]
    learner.train_from_iterator(
        prompts, trainers.BpeTrainer(special_tokens=special, min_frequency=30, show_progress=False)
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=learner, pad_token="<pad>", eos_token="<end>"
    )
    tokenizer.chat_template = TEMPLATE
    return tokenizer


def save_tiny(folder, tokenizer, seed=0, kind=(LlamaConfig, LlamaForCausalLM), **config):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    ends = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    kind[1](kind[0](vocab_size=len(tokenizer), **sizes, **heads, **ends, **config)).save_pretrained(
        folder
    )
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def prompts():
    return load_bot(TextPlayer(print), **SMALL).prompts(*situations(**SMALL))


@pytest.fixture(scope="session")
def tokenizer(prompts):
    return tokenizer_for(prompts)
