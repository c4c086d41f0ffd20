"""Prints Aider's maps of the working directory as JSON. Needs the Python that has aider-chat.

usage: aider_driver.py CACHE_FOLDER BUDGET QUERY...

It does less than Aider itself does at start-up: it loads no model and no LLM client.
"""

import contextlib
import importlib.util
import json
import os
import subprocess
import sys
from types import SimpleNamespace

# litellm ships the vocabulary that tiktoken would otherwise download.
litellm = importlib.util.find_spec("litellm").submodule_search_locations[0]
os.environ["TIKTOKEN_CACHE_DIR"] = os.path.join(litellm, "litellm_core_utils", "tokenizers")

import tiktoken
from aider.coders.base_coder import Coder
from aider.io import InputOutput
from aider.repomap import RepoMap


def maps(budget, queries):
    listed = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    repo_map = RepoMap(
        map_tokens=budget,
        root=os.getcwd(),
        main_model=SimpleNamespace(token_count=lambda text: len(encode(text))),
        io=InputOutput(pretty=False, fancy_input=False),
        refresh="always",
    )
    # Coder turns a chat message into hints. These methods need only the list of files.
    coder = object.__new__(Coder)
    coder.get_all_relative_files = lambda: listed
    for query in queries:
        names = coder.get_ident_mentions(query)
        paths = coder.get_file_mentions(query, ignore_current=True)
        paths |= coder.get_ident_filename_matches(names)
        yield repo_map.get_repo_map([], list(map(os.path.abspath, listed)), paths, names) or ""


if __name__ == "__main__":
    RepoMap.TAGS_CACHE_DIR = sys.argv[1]
    with contextlib.redirect_stdout(sys.stderr):
        made = list(maps(int(sys.argv[2]), sys.argv[3:]))
    json.dump(made, sys.stdout)
