# shellcheck shell=bash
# For the scripts that need Python packages. They source this file.

# Makes a virtual environment unless it is there, and puts it first on PATH: enter_environment FOLDER [PYTHON]
enter_environment() {
  local folder=$1 python=${2:-python3} programs=bin
  if [[ $OSTYPE == msys* || $OSTYPE == cygwin* ]]; then
    python=${2:-python}
    programs=Scripts
  fi
  [[ -d $folder ]] || "$python" -m venv "$folder"
  PATH=$(cd "$folder" && pwd)/$programs:$PATH
}

pip_install() {
  python -m pip install --quiet --disable-pip-version-check "$@"
}
