"""Where each named graph is published: a folder pinned to a commit, and each file's git blob hash."""

GITHUB = "https://raw.githubusercontent.com"
PLANETOID = f"{GITHUB}/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"
GNN_BENCHMARK = f"{GITHUB}/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz"
GPA = f"{GITHUB}/ShengdingHu/GraphPolicyNetworkActiveLearning/8231b60a0afa86aae1849ed107752106bbe77142/data"

ADDRESSES: dict[str, tuple[str, dict[str, str]]] = {
    "cora": (
        PLANETOID,
        {
            "ind.cora.allx": "44d53b1fece343538e45592caac521d73c6f98d6",
            "ind.cora.ally": "04fbd0b083d09341fcf16b395c642329637f0542",
            "ind.cora.graph": "4d3bf85dfc8b1c105a2c995597a1b3eed6947925",
            "ind.cora.test.index": "ded8092db4cd767a367eebe09003b954a5316f24",
            "ind.cora.tx": "6e856d777401ee15dc8619db76c97d0a40ba2d60",
            "ind.cora.ty": "da1734ab670b5c8ecee78a9c30b35566df916f4b",
        },
    ),
    "citeseer": (
        PLANETOID,
        {
            "ind.citeseer.allx": "592091071ac35b78599c722d0e60b1c655711728",
            "ind.citeseer.ally": "7503f81a0b6ac1cc21cb5a97073542a6b1dfe99c",
            "ind.citeseer.graph": "a01dca663d0103c130f525017a4a9c313037e286",
            "ind.citeseer.test.index": "62d9e3d5ed53c66b069125af98529d76c70d9b3e",
            "ind.citeseer.tx": "b2aff18aa1fc6f4f5e8c64db7643b59b24e42584",
            "ind.citeseer.ty": "3795f79df0cd1123f4478b77c148a5fbacc4cefb",
        },
    ),
    "pubmed": (
        PLANETOID,
        {
            "ind.pubmed.allx": "3b86bccf08111c37c632a9dd8ab63db25ea76361",
            "ind.pubmed.ally": "4c8bcdc80882dd225fe4dd4fafd723baa616ac97",
            "ind.pubmed.graph": "76eb87e628a6b9d43fc31ea42c8c6c8f3e52b404",
            "ind.pubmed.test.index": "41f6befcb7750cc4858cb852f2b349a9598cb2f4",
            "ind.pubmed.tx": "eee4f3c988fde0da87a9ec7b01ca5e7863c1b1f1",
            "ind.pubmed.ty": "225a0bb9bb6430e3925d04688daf6a0da964c07a",
        },
    ),
    "amazon-photo": (
        GNN_BENCHMARK,
        {"amazon_electronics_photo.npz": "97323743cb56aca9dd611f5b4b46862c1c9c6bd9"},
    ),
    "amazon-computers": (
        GNN_BENCHMARK,
        {"amazon_electronics_computers.npz": "8120e4148a330b3fafe37c4476823302d9d834b9"},
    ),
    "coauthor-cs": (GNN_BENCHMARK, {"ms_academic_cs.npz": "9bdd7da943d86b74297e8d32e99eb64245b52835"}),
    "coauthor-physics": (GNN_BENCHMARK, {"ms_academic_phy.npz": "8d8bc12e29aa67f6753a712080eae81079bd7d01"}),
    "reddit1": (
        f"{GPA}/reddit1401/graph1",
        {
            "graph1.edgelist": "188ccb8927d57a376f95dba2afe2d5435340d33c",
            "graph1.x.pkl": "83a958e32193a539687f14c3ac65f8a1d2a1d07c",
            "graph1.y.pkl": "5b337ad38c820b6f5edfe2712ae3e3d8df022fed",
        },
    ),
    "reddit2": (
        f"{GPA}/reddit1401/graph2",
        {
            "graph2.edgelist": "b90425ebd0f10ad42f975a6a39dc14f0864bf45e",
            "graph2.x.pkl": "49954189e92cc5cd073a13724e60286fecd1b289",
            "graph2.y.pkl": "1e6858ce33f8f67e329f213e778f0b400be6702a",
        },
    ),
    "reddit3": (
        f"{GPA}/reddit1401/graph3",
        {
            "graph3.edgelist": "5a324a23c322d9a88833ffd393cfbbdeaf8862b2",
            "graph3.x.pkl": "93c62d2dee3f402277944b53db4aab804e8095ac",
            "graph3.y.pkl": "790d357a1b4b1605996108874e4f7e0b04d275a1",
        },
    ),
    "reddit4": (
        f"{GPA}/reddit1401/graph4",
        {
            "graph4.edgelist": "0907bb93b0340582a29283361423fe2383c4d164",
            "graph4.x.pkl": "9c675477e1a3cf8f5fec640d4e279016143508f5",
            "graph4.y.pkl": "25979047686c3e61f2aee155d73e14b743333dfc",
        },
    ),
    "reddit5": (
        f"{GPA}/reddit1401/graph5",
        {
            "graph5.edgelist": "c9c091a44ab205ae49661f03b47817db448f425e",
            "graph5.x.pkl": "8335bdb1a59a41d99ab8966ea18fb610d2c0bdec",
            "graph5.y.pkl": "64eee3aec1c4cb7916bf322d8a6ed3cc4da74015",
        },
    ),
}
