# Python together with Pango, which only the WeasyPrint PDF engine needs. From the project's directory:
#   conda env create -f environment.yml && conda activate derive
name: derive
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - pango
  - harfbuzz
  - pip
  - pip:
      - .
