"""Statistics of linkage disequilibrium."""

from shic_stats.calls import Calls
from shic_stats.twins import Twin, twin_statistics


def linkage(calls: Calls, count_undefined: bool = False) -> tuple[float, float]:
    """r² is undefined if a SNP does not vary among the carriers called at both."""
    from shic_stats.kernels.groups import distinct_columns
    from shic_stats.kernels.linkage import r2_sums, zns_and_omega

    patterns, _ = distinct_columns(calls.by_snp, calls.snps)
    sums = r2_sums(calls.by_snp, calls.levels, patterns, calls.carriers)
    return zns_and_omega(sums[:2] if count_undefined else sums)


def genotype_linkage(calls: Calls) -> tuple[float, float]:
    """An undefined r² counts as 0, as diploSHIC has it where everyone is heterozygous."""
    return linkage(calls, count_undefined=True)


_TWINS = (
    Twin("ZnS", "diplo_ZnS", "Kelly's ZnS, the mean r²", "Kelly (1997) Genetics 146:1197"),
    Twin(
        "Omega",
        "diplo_Omega",
        "Kim and Nielsen's ω at its best split",
        "Kim & Nielsen (2004) Genetics 167:1513",
    ),
)
STATISTICS = tuple(twin_statistics(_TWINS, linkage, genotype_linkage))
