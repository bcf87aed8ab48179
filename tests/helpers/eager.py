"""Makes ``auto`` want a GPU for any table."""

from roughgpu.backends import choice

CODE = "import tests.helpers.eager as eager; eager.want_a_gpu()"
"""Does so in a new process."""


def want_a_gpu(assign=setattr):
    assign(choice, "CPU_WORK", 0)
    assign(choice.Estimate, "favours_cuda", True)
