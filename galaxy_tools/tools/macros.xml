<macros>
    <import>declared.xml</import>
    <token name="@PROFILE@">25.0</token>
    <!-- Galaxy types a Newick upload as txt, and a file in UTF-16 or compressed with xz as data. -->
    <token name="@TREE_FORMATS@">newick,nhx,nex,nexus,phyloxml,txt,data</token>
    <token name="@TABLE_FORMATS@">tabular,csv,tsv,txt,data</token>

    <xml name="requirements">
        <edam_topics>
            <edam_topic>topic_3293</edam_topic>
        </edam_topics>
        <edam_operations>
            <yield/>
        </edam_operations>
        <requirements>
            <requirement type="package" version="@TOOL_VERSION@">mlsupertree</requirement>
        </requirements>
        <required_files>
            <include path="run.py"/>
            <include path="labels.json"/>
        </required_files>
        <version_command>mlsupertree --version</version_command>
    </xml>

    <!-- Inputs go through a file, so that their number and their names never meet the shell. -->
    <xml name="manifest" tokens="datasets">
        <configfiles>
            <configfile name="manifest" filename="inputs"><![CDATA[name	path	tree_names
#for $dataset in $@DATASETS@
@DATASET_NAME@
#set $is_named = $dataset.ext == 'nhx' and $dataset.unsanitized.metadata.data_lines != 1 and $dataset.unsanitized.extra_files_path_exists()
"${' '.join($name.split()).replace('"', '""')}"	$dataset	#if $is_named then $dataset.extra_files_path + '/@NAMES@' else ''#
#end for
]]></configfile>
        </configfiles>
    </xml>
    <!-- Plain Newick cannot name its trees, so their table goes with the dataset as an extra file. -->
    <token name="@NAMES@">names.tsv</token>
    <!-- Outside a collection, the identifier is the dataset's name with its punctuation mangled. -->
    <token name="@DATASET_NAME@"><![CDATA[#set $name = $dataset.unsanitized.name if $dataset.element_identifier == $dataset.name else $dataset.element_identifier]]></token>

    <!-- The fixed parts of the command lines in declared.xml -->
    <token name="@PREPARE@"><![CDATA[
#from shlex import quote
#set $wanted = str($extras).split(',')
#set $files = {}
    ]]></token>
    <!-- Each further file is linked in a folder of its role, under the name that messages are to use. -->
    <token name="@LINK_FILES@"><![CDATA[
#for $role, $given in $files.items()
    #if $given
        mkdir $role &&
        #set $several = isinstance($given, list)
        #set $taken = []
        #for $dataset in ($given if $several else [$given])
            @DATASET_NAME@
            #set $name = ' '.join($name.replace('/', '_').split()).lstrip('.')[:60] or $role
            #silent $taken.append($name)
            #if $taken.count($name) > 1
                #set $name = '%s (dataset %d)' % ($name, len($taken))
            #end if
            ## Several are read as a folder, where a tree is named after its file's stem.
            ln -s '$dataset' $quote('%s/%s%s' % ($role, $name, '.tree' * $several)) &&
        #end for
    #end if
#end for
    ]]></token>
    <token name="@RUN@">python3 '$__tool_directory__/run.py'</token>

    <!-- Galaxy would fill a required input with the newest dataset, which after a run is its result.
         It leaves an optional one empty, and min="1" still demands a choice. -->
    <xml name="trees" token_label="Source trees">
        <param name="trees" type="data" format="@TREE_FORMATS@" multiple="true" optional="true" min="1" label="@LABEL@" help="Choose at least one dataset, or a list collection. A dataset may hold many trees. Newick, NEXUS, TNT, NeXML and phyloXML are read."/>
    </xml>
    <xml name="plot_format">
        <param name="plot_format" type="select" label="Format of plots" help="A PDF has every name at any size of tree. A large PNG delays the job, because Galaxy examines each pixel.">
            <option value="pdf" selected="true">PDF</option>
            <option value="png">PNG</option>
            <option value="svg">SVG</option>
        </param>
    </xml>

    <!-- Tests -->
    <xml name="loci" token_name="trees">
        <param name="@NAME@" ftype="nhx" value="inputs/dir_one_per_file/locus1.treefile,inputs/dir_one_per_file/locus2.treefile,inputs/dir_one_per_file/locus3.treefile,inputs/dir_one_per_file/locus4.treefile,inputs/dir_one_per_file/locus5.treefile"/>
    </xml>
    <xml name="assert_output" tokens="name,ftype">
        <output name="@NAME@" ftype="@FTYPE@">
            <assert_contents>
                <yield/>
            </assert_contents>
        </output>
    </xml>
    <xml name="assert_png" tokens="name">
        <expand macro="assert_output" name="@NAME@" ftype="png">
            <has_image_width min="500"/>
            <has_image_height min="200"/>
        </expand>
    </xml>
    <xml name="assert_error" tokens="text">
        <assert_stderr>
            <has_text text="@TEXT@"/>
        </assert_stderr>
    </xml>

    <!-- Help -->
    <token name="@HELP_TOOLS@"><![CDATA[
**Which tool?**

=========================================================== ===========================
You have                                                    Use
=========================================================== ===========================
trees from several studies, on overlapping taxa             mlsupertree infer
a tree for each gene, with incomplete lineage sorting       mlsupertree species-tree
an alignment for each gene                                  mlsupertree gene-trees
doubts about the trees' names or overlap                    mlsupertree check
a tree from elsewhere, to measure against source trees      mlsupertree score
new samples to add to a published tree                      mlsupertree place
rival trees, or a clade, to test                            mlsupertree compare
a matrix to make for PAUP*, TNT, RAxML, IQ-TREE or MrBayes  mlsupertree mrp-matrix
=========================================================== ===========================
    ]]></token>
    <token name="@HELP_INPUTS@"><![CDATA[
**Inputs**

Give one dataset of many trees, several datasets, or a list collection. Content decides how each is
read, so uploads typed ``txt`` and the trees of IQ-TREE, RAxML and FastTree need no conversion.

A dataset of one tree gives it its name or element identifier. Trees that share a dataset keep their
own names, or are numbered: ``genes_1``, ``genes_2``. The tables use these names, and so may a table
of weights, which has a name and a number in each row.

The trees of an MCMC sample of MrBayes, BEAST or RevBayes share one vote, and *Burn-in* drops their
start. For a dataset of bootstrap replicates, set *What has one vote* to file.

Roots are ignored unless the trees are dated or the form says that they are rooted. Whatever
is left out, merged or assumed is named in the job's standard error, and under ``warnings`` and
``remarks`` in the summary.
    ]]></token>
    <token name="@HELP_TREE_OUTPUTS@"><![CDATA[
- **Plot.** Each branch has a pie of the source trees that can decide it: blue ones have the branch,
  yellow ones have its main rival, red ones conflict in another way, and grey ones leave it open. A
  dashed branch has no support from any source tree. The number above a branch is its support, which
  is the bootstrap if you asked for one.
- **Phylogram.** The same, with the branches drawn to scale.
- **Branches.** For each branch, how many source trees support it, oppose it or cannot tell, and the
  gene concordance factors (``gCF``) as IQ-TREE defines them.
- **Source trees.** How well each fits. Look first at those of ``rank`` 1, 2 and 3: they may hold
  paralogues or misnamed taxa.
- **Votes.** Which source trees support or oppose each branch.
- **Report.** A page that opens with what is doubtful, lets you explore the tree, and has a methods
  paragraph. Most servers show it as plain text: download it, unpack it, and open it in your browser.
    ]]></token>
    <token name="@HELP_CONFLICT@"><![CDATA[
**Conflict**

Lineage sorting makes the two rivals of a branch equally frequent among the genes, and hybrids do not.
The *table of gene flow*, which needs quartets or triplets, names the lineages behind such an imbalance.
The *bars of quartet frequencies* show it for doubtful branches. For clades that matter to you, give a
table of their names and taxa, and select the *votes on clades*.
    ]]></token>
    <token name="@HELP_OUTLIERS@"><![CDATA[
The *table of outlying tips* names each tip whose branch is far too long, or whose place lineage
sorting cannot explain, as with a misaligned or contaminated sequence. *Remove outlying tips* leaves
them out of their own trees.
    ]]></token>
    <token name="@HELP_TAXONOMY@"><![CDATA[
**Taxonomy**

A taxonomy is a table of ranks, a table of lineages as from GTDB or NCBI, or a tree with named clades.
It names the clades, joins trees that share no taxon, and decides what the source trees leave open. It
never counts as their support. A tip that names a genus or a family stands for its members. The *table
of broken taxa* lists the groups that are no clade, with the source trees that are against each.
    ]]></token>
    <token name="@HELP_DATES@"><![CDATA[
**Dates**

If some source trees are dated, the result is a rooted tree in their unit of time. The others still
vote on its topology. *Calibrations* give ages or bounds that it must meet, and can date a rooted tree
by themselves. The *table of ages* has each node's age with its 95% interval and the source trees' ages,
and the *phylogram* gets a time axis.
    ]]></token>
    <token name="@HELP_STUDY@"><![CDATA[
**How sure is it?**

With *bootstrap replicates*, the source trees are resampled, and by default a branch's label becomes the
share of replicates that have it, among those that can decide it. *Least support in the result*
contracts the weaker branches.

Where the source trees overlap little, many trees are equally good, and the result is one of them.
Ask for their *consensus* to see what they agree on, and for the *unstable taxa*. Beyond about 12
taxa they are a sample, and the search is a heuristic: a better tree may exist.

One seed gives one tree, on any number of threads.
    ]]></token>

    <xml name="citations">
        <citations>
            <citation type="doi">10.1080/10635150802033014</citation>
            <yield/>
        </citations>
    </xml>
</macros>
