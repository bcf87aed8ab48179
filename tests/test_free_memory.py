"""The free memory is the least that the machine and the cgroups leave."""

import pytest

from roughgpu.utils import memory


@pytest.mark.parametrize(
    ("membership", "limit_file", "limit", "expected"),
    [
        ("0::/job/step", "job/memory.max", "5000", 4000),
        ("0::/job/step", "job/memory.max", "max", 10240),
        ("4:memory:/job", "memory/memory.limit_in_bytes", "5000", 3000),
    ],
)
def test_free_memory(write, tmp_path, monkeypatch, membership, limit_file, limit, expected):
    (path := tmp_path / limit_file).parent.mkdir()
    path.write_text(limit)
    path.with_name("memory.stat").write_text("anon 1000\nfile 3000\ntotal_rss 2000\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "MEMBERSHIPS", write(membership, "cgroup"))
    monkeypatch.setattr(memory, "MEMINFO", write("MemFree: 1 kB\nMemAvailable: 10 kB\n", "meminfo"))
    assert memory.free_bytes() == expected
