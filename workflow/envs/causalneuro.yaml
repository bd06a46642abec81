# Used only with --software-deployment-method conda. causalneuro itself must be installed beside Snakemake, whose
# packages every script can import.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - jinja2
  - lazy_loader
  - matplotlib-base
  - mne-base
  - mne-bids
  - nibabel
  - nilearn
  - pandas
  - pydantic
  - python-isal
  - pyyaml
  - scikit-learn
