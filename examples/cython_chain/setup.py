from Cython.Build import cythonize
from setuptools import Extension, setup

import seqlab

include = [seqlab.get_include()]
extension = Extension("chain_example", ["chain_example.pyx"], include_dirs=include)
setup(ext_modules=cythonize([extension], include_path=include))
