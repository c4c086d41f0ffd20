"""Says which of a project's modules this Python would import from somewhere else.

It reads the question that python.rs writes, prints a list of strays, and imports none of them.
"""
import sys

sys.path[:] = [place for place in sys.path if place]

import filecmp, glob, importlib.util, json, os, re, sysconfig

question = json.load(sys.stdin)
top = question["top"]


def read(path):
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def plain(name):
    return re.sub(r"[-_.]+", "_", name).lower()


def locate(name):
    """The file or folder that `import name` would load."""
    try:
        spec = importlib.util.find_spec(name)
        if not spec.has_location:
            return os.path.realpath(list(spec.submodule_search_locations)[0])
        file = os.path.realpath(spec.origin)
        return os.path.dirname(file) if os.path.basename(file).startswith("__init__.") else file
    except Exception:
        return None


def is_package(folder):
    return os.path.exists(os.path.join(folder, "__init__.py"))


def is_usual(root):
    return root == "" or os.path.basename(root) == "src"


def is_installed_from_project(site, name, root):
    """A dependency can have the same name as a folder or a script of the project's."""
    owners = []
    for info in glob.glob(os.path.join(glob.escape(site), "*-info")):
        if re.search(r"(?m)^%s(/|\.py,|$)" % name, read(info + "/RECORD") + read(info + "/top_level.txt")):
            owners.append(plain(re.split(r"-|\.egg-info", os.path.basename(info))[0]))
    if not owners:
        return is_usual(root)
    manifests = "\n".join(read(os.path.join(top, it)) for it in question["manifests"])
    names = re.findall(r"""(?m)(?:^\s*|\()name\s*=\s*["']?([\w.-]+)""", manifests)
    return any(plain(it) in owners for it in names)


def files_in(folder, endings):
    paths = (os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    return [os.path.relpath(path, folder) for path in paths if path.endswith(endings)]


def is_same(first, second):
    return os.path.exists(second) and filecmp.cmp(first, second, shallow=False)


def stray(name, roots):
    found = locate(name)
    if not found:
        return None
    own = {root: os.path.realpath(os.path.join(top, root, os.path.basename(found))) for root in roots}
    parent = os.path.dirname(found)
    is_copy = os.path.basename(parent) in ("site-packages", "dist-packages")
    if found in own.values() or parent == os.path.realpath(sysconfig.get_path("stdlib")):
        return None
    roots = [it for it in roots if os.path.exists(own[it]) and is_package(own[it]) >= is_package(found)]
    if is_copy:
        roots.sort(key=lambda it: (os.path.basename(it) != "src", len(it)))
        roots = [it for it in roots[:1] if is_installed_from_project(parent, name, it)]
    else:
        alike = [it for it in roots if parent.endswith("/" + it)]
        roots = sorted(alike, key=len, reverse=True) or [it for it in roots if is_usual(it)]
    if not roots:
        return None
    source = own[roots[0]]
    answer = {"name": name, "found": found, "root": roots[0], "built": None}
    built = files_in(found, (".so", ".pyd")) if is_copy else []
    built = [it for it in built if not os.path.exists(os.path.join(source, it))]
    if built:
        sources = files_in(source, ".py")
        answer["built"] = {
            "at": int(max(os.stat(os.path.join(found, it)).st_ctime for it in built)),
            "is_current": all(is_same(os.path.join(source, it), os.path.join(found, it)) for it in sources),
        }
    # Some editable installs put their finder before the search path.
    sys.path.insert(0, os.path.join(top, roots[0]))
    answer["follows_path"] = locate(name) == source or name in sys.modules
    del sys.path[0]
    return answer


strays = [stray(name, roots) for name, roots in question["modules"].items()]
print("\n" + json.dumps([it for it in strays if it]))
