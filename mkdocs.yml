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

nav:
  - Home: index.md
  - Start:
      - start/install.md
      - start/stable-baselines3.md
      - start/your-algorithm.md
      - start/study.md
  - Games:
      - games/ciao-ciao.md
      - games/giro.md
      - games/giro-tactics.md
  - How to:
      - Train:
          - how-to/step-environments.md
          - how-to/load-or-write-a-bot.md
          - how-to/train-a-bot.md
          - how-to/self-play-with-stable-baselines3.md
          - how-to/shape-rewards.md
          - how-to/use-other-libraries.md
          - how-to/use-jax.md
          - how-to/log-to-tensorboard-and-wandb.md
          - how-to/train-on-a-cluster.md
          - how-to/adapt-to-an-opponent.md
          - how-to/imitate-players.md
          - how-to/add-a-game.md
      - Measure:
          - how-to/measure-a-bot.md
          - how-to/explain-a-bot.md
          - how-to/watch-a-game.md
          - how-to/score-a-language-model.md
          - how-to/compare-algorithms.md
          - how-to/run-an-ablation.md
          - how-to/verify-results.md
      - Study people:
          - how-to/play.md
          - how-to/design-a-study.md
          - how-to/plan-a-study.md
          - how-to/translate-a-study.md
          - how-to/recruit-and-pay.md
          - how-to/go-online-with-https.md
          - how-to/back-up-and-erase.md
          - how-to/report-results.md
          - how-to/analyse-with-pandas.md
  - Explanation:
      - explanation/exploitability.md
      - explanation/solvers.md
      - explanation/trainers.md
      - explanation/benchmark.md
      - explanation/luck-adjustment.md
      - explanation/study-design.md
      - explanation/architecture.md
  - Results:
      - results/benchmark.md
      - results/shipped-bots.md
      - results/libraries.md
      - results/perfect-play.md
      - results/opponents.md
      - results/language-models.md
      - results/statistics.md
      - results/speed.md
      - results/server.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/config-keys.md
      - reference/study-keys.md
      - reference/data-columns.md
      - reference/routes.md
      - reference/files.md
      - reference/checkpoint-format.md
      - reference/limits.md
      - reference/glossary.md
      - reference/papers.md
      - Changelog: source/CHANGELOG.md
      - Contributing: source/CONTRIBUTING.md
