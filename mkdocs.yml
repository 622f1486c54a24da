site_name: isalab
site_description: A Jupyter lab for GPU instruction sets
strict: true
hooks: [tools/site_links.py]
extra_css: [assets/site.css]
extra: { generator: false }

theme:
  name: material
  font: false # Material would fetch its fonts from Google.
  icon: { logo: material/chip }
  favicon: assets/favicon.svg
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.top, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Use the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Use the light theme }

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/._]+' # So that `waitcnt` finds s_waitcnt, and `run` finds isalab.run(...).

markdown_extensions:
  - pymdownx.highlight: { line_spans: __span } # site.css hides whole lines from the copy button.
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # GitHub's anchors

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: README.md
      - questions.md
      - views.md
      - app.md
      - command_line.md
      - teaching.md
  - Choose hardware:
      - catalog.md
      - comparing.md
      - peaks.md
      - gemm.md
      - calibrating.md
  - Matrices and numbers:
      - layouts.md
      - nvidia.md
      - crosswalk.md
      - numbers.md
      - quantizing.md
      - arithmetic.md
  - Machine code:
      - instructions.md
      - machine_code.md
      - assembler.md
      - enums.md
  - Work on a kernel:
      - playground.md
      - kernels.md
      - running.md
      - lint.md
      - timeline.md
      - occupancy.md
      - lds_banks.md
      - builds.md
      - porting.md
  - Use your own tables:
      - readers.md
      - amd_xml.md
  - Look up:
      - reference.md
      - conventions.md
      - glossary.md
      - inputs.md
      - accuracy.md
  - Contribute:
      - development.md
      - extending.md
      - data.md
