"""The Spack recipe, which builds life-mpi from the checkout that holds this file."""

from pathlib import Path

from spack.package import depends_on, variant, version

try:
    from spack_repo.builtin.build_systems.makefile import MakefilePackage
except ImportError:  # before Spack 1.0
    from spack.package import MakefilePackage


class LifeMpi(MakefilePackage):
    """A parallel simulator of the Game of Life and other B/S rules, with HDF5 checkpoints."""

    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("analysis", default=True, description="The Python libraries that life-analysis needs")
    variant("cuda", default=False, description="run.kernel=cuda")
    variant("window", default=False, description="display.mode=window")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cuda", type="build", when="+cuda")
    depends_on("mpi")
    depends_on("hdf5@1.10.3: +mpi +hl")
    depends_on("jansson@2.11:")
    depends_on("zlib-api")
    # Only the headers of these two are compiled in, but Spack's compiler wrapper adds the include folders of link
    # dependencies alone. A link dependency also gets an rpath, by which the window finds SDL2 when it opens.
    depends_on("random123")
    depends_on("sdl2", when="+window")

    depends_on("python@3.10:", type="run", when="+analysis")
    for library in "h5py", "jinja2", "matplotlib", "numpy", "pillow", "scipy", "tqdm":
        depends_on(f"py-{library}", type="run", when="+analysis")

    @property
    def build_targets(self):
        window = "yes" if self.spec.satisfies("+window") else "no"
        return [f"MPICC={self.spec['mpi'].mpicc}", f"HDF5_DIR={self.spec['hdf5'].prefix}", f"SDL2={window}",
                "NVCC=nvcc" if self.spec.satisfies("+cuda") else "NVCC=", "V=1"]

    @property
    def install_targets(self):
        return ["install", f"prefix={self.prefix}", *self.build_targets]

    def setup_run_environment(self, env):
        env.prepend_path("PYTHONPATH", self.prefix.lib.join("life-mpi"))
