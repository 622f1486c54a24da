"""Each lesson's exercises. The questions are in the notebooks.

A marker takes the right answer from the library. A solution works it out as a student would, so the two
check each other.
"""

from isalab.course.lessons import (
    arithmetic,
    cache_policies,
    generations,
    lds,
    machine_code,
    matrix_instructions,
    number_formats,
    porting,
    throughput,
    waits,
    waves,
)

LESSONS = (
    generations,
    number_formats,
    machine_code,
    cache_policies,
    matrix_instructions,
    throughput,
    porting,
    waves,
    lds,
    waits,
    arithmetic,
)
