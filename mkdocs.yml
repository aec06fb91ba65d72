site_name: ciaogiro
site_description: Reinforcement-learning environments for Ciao, Ciao and Giro d'Italia
site_dir: build/site
use_directory_urls: false # So that the site also opens straight from the disk.
strict: true
exclude_docs: "*.py\n__pycache__/"
not_in_nav: /source/
hooks: [docs/site.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # Or each reader's browser would fetch one from a third party.
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette: { primary: teal }

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub gives, so that one link serves in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.venv/links]
          options:
            extensions: [docs/site.py:FencedExamples]
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
            docstring_options: { warn_missing_types: false }

nav:
  - Home: index.md
  - Installing: install.md
  - Tutorials:
      - Your own agent: tutorial-agent.md
      - A study with people: tutorial-study.md
  - The games:
      - ciao-ciao.md
      - giro.md
      - giro-tactics.md
      - perfect-play.md
      - three-players.md
  - Training and measuring:
      - environments.md
      - bots.md
      - training.md
      - benchmark.md
      - baselines.md
      - libraries.md
      - jax.md
      - cluster.md
      - evaluation.md
      - explain.md
      - watching.md
      - language-models.md
      - opponents.md
      - results.md
      - speed.md
  - Games with people:
      - play.md
      - studies.md
      - languages.md
      - planning.md
      - recruiting.md
      - online.md
      - report.md
      - data.md
      - statistics.md
  - Reference:
      - api.md
      - routes.md
      - files.md
      - glossary.md
      - papers.md
      - Changelog: source/CHANGELOG.md
  - Development:
      - Contributing: source/CONTRIBUTING.md
      - architecture.md
