"""Where each file of the named data sets is published, and its sha256."""

GITHUB = "https://raw.githubusercontent.com"
PLANETOID = f"{GITHUB}/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"
GRAPHSTONE = f"{GITHUB}/YimiAChack/GraphSTONE/5df12541884a429ef0ec5433356596d6a50d92d9/data/input"
CORGCN = f"{GITHUB}/YuanchenBei/CorGCN/f5fe606e659c1454b70650ed5a3037a218f6b5c4/dataset"
GRAPHSAGE = f"{GITHUB}/williamleif/GraphSAGE/a0fdef95dca7b456dab01cb35034717c8b6dd017/example_data"
STRUC2VEC = f"{GITHUB}/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph"
RONE = f"{GITHUB}/cspjiao/RONE/f9fa4461caf45a8f1ab94abbc56a6c0d707c31e7/dataset/clf"
YANDEX = f"{GITHUB}/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318"
GRASPOLOGIC = f"{GITHUB}/graspologic-org/graspologic/0aab4e0dd9a3387b0d761b4a0bb7ffd2a1a5ea25"
C302 = f"{GITHUB}/openworm/c302/9cccbab97fbaa5e682e128b0e819a5fb6c129618/c302/data"

# Path under the data folder: (URL of the folder that publishes it, sha256)
SOURCES: dict[str, tuple[str | None, str]] = {
    "cora/ind.cora.y": (
        PLANETOID,
        "94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1",
    ),
    "cora/ind.cora.tx": (
        PLANETOID,
        "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
    ),
    "cora/ind.cora.ty": (
        PLANETOID,
        "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad",
    ),
    "cora/ind.cora.allx": (
        PLANETOID,
        "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
    ),
    "cora/ind.cora.ally": (
        PLANETOID,
        "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
    ),
    "cora/ind.cora.graph": (
        PLANETOID,
        "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
    ),
    "cora/ind.cora.test.index": (
        PLANETOID,
        "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
    ),
    "citeseer/ind.citeseer.y": (
        PLANETOID,
        "8ba87e515d8e3ee3cf52f6d2c5b86aa73f11ecad825a808455209ec26cd54924",
    ),
    "citeseer/ind.citeseer.tx": (
        PLANETOID,
        "539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21",
    ),
    "citeseer/ind.citeseer.ty": (
        PLANETOID,
        "55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce",
    ),
    "citeseer/ind.citeseer.allx": (
        PLANETOID,
        "2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668",
    ),
    "citeseer/ind.citeseer.ally": (
        PLANETOID,
        "f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95",
    ),
    "citeseer/ind.citeseer.graph": (
        PLANETOID,
        "d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7",
    ),
    "citeseer/ind.citeseer.test.index": (
        PLANETOID,
        "2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4",
    ),
    "pubmed/ind.pubmed.y": (
        PLANETOID,
        "e6c807633307a07ed659249006536a147c7999c797f11a2560752990181b41b3",
    ),
    "pubmed/ind.pubmed.tx": (
        PLANETOID,
        "4eb5f5d0f30f26497eb0ac6ac9719d09c67e284f1ed0385c93f3ef27a671da3d",
    ),
    "pubmed/ind.pubmed.ty": (
        PLANETOID,
        "ee2e0d4819d9fbcc403689c3bf2e49face401b605932f093bc58ab6461130fdd",
    ),
    "pubmed/ind.pubmed.ally": (
        PLANETOID,
        "0c37bbe3b5014ec365e9d393cf4791925e5ed94fb194305d74f064a8d7b50f0e",
    ),
    "pubmed/ind.pubmed.graph": (
        PLANETOID,
        "5b89f0036ca22909471f1e6558eb42fa06e0c730a577bde5b058b40638f81dc9",
    ),
    "pubmed/ind.pubmed.test.index": (
        PLANETOID,
        "b101d421688bbaecbd82e8a18f1e282378d6830f3a37666f28ebc47f844341b5",
    ),
    "pubmed/ind.pubmed.allx": (
        PLANETOID,
        "508e538e2abdccdd54c4d3e9f49d638b4af7107d85845f66ddea5a5152658b7e",
    ),
    "ppi/edges.txt": (
        f"{GRAPHSTONE}/ppi",
        "0aaea9de75a82065822b620fdbf704429b01f71d7c57be91ecd995d6bc3cf488",
    ),
    "ppi/labels.txt": (
        f"{GRAPHSTONE}/ppi",
        "cb5d2b32454e593f07f81591dd2983c4054f46db898e0bb0975ab639a77f514b",
    ),
    "ppi/role.json": (
        f"{CORGCN}/ppi",
        "a153cb146e435b7c1333da45ad182ea09ce65c6a6e3934cced44923fb9954db3",
    ),
    "ppi/toy-ppi-feats.npy": (
        GRAPHSAGE,
        "c78b404b3bc8b0d60ecfe77d7593658ce0f5d745fa9a14ef8463febf324e10c8",
    ),
    "ppi24/ppi24_partial_labels.npz": (
        None,
        "3a9b5aac7ffaeedf303e8fb7d4ff39c6c09b80a2b50e4e5bbb5c254223a8de06",
    ),
    "ppi24/ppi.zip": (
        "https://data.dgl.ai/dataset",
        "1f5b2b09ac0f897fa6aa1338c64ab75a5473674cbba89380120bede8cddb2a6a",
    ),
    "airports/brazil-airports.edgelist": (
        STRUC2VEC,
        "896b7bd460ad2da9160888d99bc9099ffe8ed7de3e410833889ea393831bcaa7",
    ),
    "airports/labels-brazil-airports.txt": (
        STRUC2VEC,
        "8f9d19f10192fbaeb91dfb46dd7eae0fef28bfe1272d41ab96a4494a0d06785f",
    ),
    "airports/europe-airports.edgelist": (
        STRUC2VEC,
        "bd202178d0d1253c15bd3c9a22cc2a25f630244bbef9060bc30adbf0a5e130f6",
    ),
    "airports/labels-europe-airports.txt": (
        STRUC2VEC,
        "92bace031cc02937ac9629d6c69387458e5d5016a7dab98490fbf33e392cec4e",
    ),
    "airports/usa-airports.edgelist": (
        STRUC2VEC,
        "c73fec3eef27ed6d6ef4d8dfa7fd1604b959601a38d399eeaa1f87e8d8d58fc0",
    ),
    "airports/labels-usa-airports.txt": (
        STRUC2VEC,
        "d4062ff3b3a67c3ae72b581bb68228433223e35d6f0b2d41844d197ad3772195",
    ),
    "actor/actor.edge": (RONE, "6e0c00c724627310d6f6241e338ed0c33b18688dc122e50913b5ca825f44b5a6"),
    "actor/actor.lbl": (RONE, "c372db5ae0ab2769dccf992f6a0af1677d60e601f67aa084f1c1208e511f4904"),
    "chameleon/chameleon_filtered.npz": (
        f"{YANDEX}/data",
        "bf46f07e1fb5249280447e5fe3100f3e82fc4b93ad1e13ffcfdec924b6ac0bb5",
    ),
    "texas/texas.npz": (
        f"{YANDEX}/data",
        "b164b99e6c3d43e4ab07488ec59bd8c815f90cbc1bd4cf425ce587d2b534d844",
    ),
    "wisconsin/wisconsin.npz": (
        f"{YANDEX}/data",
        "2543c89838cfc75f737f7c4664cc1d097f8268602c20b2d1bd4f21407df9c074",
    ),
    "minesweeper/minesweeper.npz": (
        f"{YANDEX}/data",
        "e664c8dacf1e8ac466c2c09ed4b237bd2c5541f47a6eae9c6092cb87f16412b3",
    ),
    "mushroom_body/right_adjacency.csv": (
        f"{GRASPOLOGIC}/graspologic/datasets/drosophila",
        "b9684d323e3f91ac5bf8c3691ff3e0635ef40fa2dee8e048161633760c84791d",
    ),
    "mushroom_body/right_cell_labels.csv": (
        f"{GRASPOLOGIC}/graspologic/datasets/drosophila",
        "80547ac9df6b3fc5abe5844c04bc5da56b48c7cac5eb13ab3cc2f8695cd6de1d",
    ),
    "celegans/herm_full_edgelist.csv": (
        C302,
        "142693f17556148d7f962835b18ac6dd5af18b7467eef61815ebc1dd5474c0ca",
    ),
    "celegans/owmeta_cache.json": (
        C302,
        "064374a0fba18a6f0661a005032144ce91f46973722e1f07bccabaf2f56e6ed0",
    ),
}
