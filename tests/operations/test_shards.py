from dataclasses import replace

from taxo_platform import Workspace


def test_shards_embed_every_text_once(workspace, home, as_file, few_animals, name, monkeypatch):
    concepts = [replace(c, label=f"{c.label} of {name}") for c in few_animals]
    workspace.ingest(as_file(concepts), name, catch_up=False)
    monkeypatch.setenv("TAXO_SHARD_SIZE", "2")
    count = Workspace(home).embedding_shards(name)
    shares = [workspace.embed_shard(name, number, count) for number in range(count)]
    assert count == 2 and all(shares) and workspace.embed(name).metrics == {"texts": sum(shares), "embedded": 0}
