rule coroica:
    """Unmix the channels into components that hold across recordings."""
    input:
        rules.study.output,
    output:
        "group/coroica.json",
    params:
        settings=lambda wildcards: PLAN.settings("coroica", "eeg"),
    log:
        "logs/coroica.log",
    conda:
        "../envs/causalneuro.yaml"
    script:
        "../scripts/coroica.py"


rule icp:
    """Invariant causal prediction and stabilized regression."""
    input:
        rules.study.output,
        rules.coroica.output,
    output:
        "group/icp.json",
    params:
        settings=lambda wildcards: PLAN.settings("alpha", "icp"),
    log:
        "logs/icp.log",
    conda:
        "../envs/causalneuro.yaml"
    script:
        "../scripts/icp.py"


rule anchor:
    """Anchor regression."""
    input:
        rules.study.output,
        rules.coroica.output,
    output:
        "group/anchor.json",
    params:
        settings=lambda wildcards: PLAN.settings("anchor", "icp"),
    log:
        "logs/anchor.log",
    conda:
        "../envs/causalneuro.yaml"
    script:
        "../scripts/anchor.py"


rule network:
    """Undersampling-aware structure learning, with each edge's stability."""
    input:
        rules.study.output,
        rules.coroica.output,
    output:
        "group/network.json",
    params:
        settings=lambda wildcards: PLAN.settings("alpha", "network"),
    log:
        "logs/network.log",
    conda:
        "../envs/causalneuro.yaml"
    script:
        "../scripts/network.py"
