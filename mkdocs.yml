site_name: gainset
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false # It would be fetched from the network.
exclude_docs: |
  *.py
  __pycache__/
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - For analysts:
      - tour.md
      - inputs.md
      - bundles.md
      - offers.md
      - pages.md
      - analysis.md
      - large-data.md
  - The five methods:
      - research.md
      - itemsets.md
      - low-cost.md
      - patterns.md
      - dictionary.md
      - forecast.md
  - Moving here:
      - mlxtend.md
      - spmf.md
  - Reference:
      - reference-commands.md
      - reference-library.md
      - architecture.md
      - benchmarks.md
